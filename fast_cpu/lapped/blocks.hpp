// Stage: blocks of the lapped transform. It takes the spectra of a block's tiles to its coefficients, and
// back. Twin: reference_cpu/lapped/blocks.cpp.
//
// In a volume, only the pieces that are present in some slice go through the transform along z.
#pragma once

#include "core/lapped/kernels.hpp"
#include "fast_cpu/lapped/spectra.hpp"
#include "fast_cpu/transform.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// The lines along z of one piece. Each wide vector holds `wide_factor` neighbouring values of kx.
using PieceLines = WideLines[patch_columns / wide_factor];

HWY_INLINE int first_kx_of(int piece) { return piece % pieces_per_chunk * patch_columns; }

// Returns where a summary has the lines of a bundle.
constexpr int first_line_of(int chunk, int b) { return (side * chunk + b) * width; }

// Returns the sum of the squares of each line, in the order of `ans::add_error`.
template <class D>
HWY_INLINE hn::Vec<D> ordered_energies(D tag, const float* lines) {
  auto sums = Zero(tag);
  UNDULA_UNROLL
  for (int r = 0; r < side; ++r)
    sums = MulAdd(Load(tag, lines + r * Lanes(tag)), Load(tag, lines + r * Lanes(tag)), sums);
  return sums;
}

// This fills a `Spectrum` from the spectra. A bundle is significant if one of its magnitudes exceeds the
// threshold.
class ForwardBlock {
 public:
  // A summary, if there is one, is used if it is set, and is set otherwise.
  ForwardBlock(float threshold, Spectrum& spectrum, lapped::BlockSummary* summary)
      : threshold_(threshold),
        spectrum_(spectrum),
        known_(summary != nullptr && summary->is_set ? summary : nullptr),
        unset_(known_ == nullptr ? summary : nullptr) {}

  // Returns the largest magnitude among the significant bundles.
  HWY_NOINLINE float run(const Grid& grid, uint32_t block, const lapped::Spectra& spectra) {
    const Place place = place_of(grid, block);
    spectrum_.clear_significant();
    if (unset_ != nullptr) *unset_ = {.peaks = {}, .energies = {}, .is_set = true};
    for (int z = 0, count = grid.rank == 3 ? 1 : slice_count(grid, place); z < count; ++z) {
      const lapped::TilePlace tile = lapped::tile_of(grid, place, z);
      const Stack stack(spectra, place.item, tile.row, tile.column);
      grid.rank == 3 ? along_z(stack, tile.layer, grid.extent.z) : copy_tile(stack, z);
    }
    return GetLane(MaxOfLanes(floats, Load(floats, largest_)));
  }

 private:
  // Marks a bundle as significant if it is, given the largest magnitude of each of its lines.
  HWY_INLINE bool mark(int chunk, int b, Floats largest) {
    if (AllFalse(floats, largest > Set(floats, threshold_))) return false;
    Store(Max(largest, Load(floats, largest_)), floats, largest_);
    spectrum_.significant[chunk] |= 1U << b;
    return true;
  }

  template <class D>
  HWY_INLINE void summarize(D tag, const float* lines, hn::Vec<D> peaks, int first_line) {
    if (unset_ == nullptr) return;
    Store(peaks, tag, unset_->peaks + first_line);
    Store(ordered_energies(tag, lines), tag, unset_->energies + first_line);
  }

  // Returns a bit for each piece that the summary shows to have no significant bundle.
  HWY_INLINE PatchMask insignificant_pieces() const {
    PatchMask insignificant = 0;
    for (int number = 0; known_ != nullptr && number < piece_count; ++number) {
      const float* const peaks =
          known_->peaks + first_line_of(number / pieces_per_chunk, first_kx_of(number));
      WideFloats largest = Zero(wide_floats);
      for (int i = 0; i < patch_columns * width; i += wide)
        largest = Max(largest, Load(wide_floats, peaks + i));
      insignificant |= PatchMask(AllFalse(wide_floats, largest > Set(wide_floats, threshold_)) ? 1 : 0)
                       << number;
    }
    return insignificant;
  }

  HWY_INLINE void copy_tile(const Stack& stack, int z) {
    const PatchMask present = stack.mask(0);
    for (int chunk = 0; chunk < chunks; ++chunk) {
      if ((present >> chunk * pieces_per_chunk & ((1U << pieces_per_chunk) - 1)) == 0) continue;
      Floats largest = Zero(floats);
      for (int kx = 0; kx < side; ++kx) {
        const Floats value = Load(
            floats, stack.piece_or_zeros(piece_number(chunk * width, kx), 0, present).at[kx % patch_columns]);
        Store(value, floats, spectrum_.bundle[chunk][z].at[kx]);
        largest = Max(largest, Abs(value));
      }
      mark(chunk, z, largest);
      summarize(floats, spectrum_.bundle[chunk][z].at[0], largest, first_line_of(chunk, z));
    }
  }

  HWY_INLINE void along_z(const Stack& stack, int64_t layer, int64_t extent) {
    // The block is made from 64 slices. Those outside the array are zero.
    const int64_t first = side * layer - max_overlap;
    PatchMask masks[2 * side];
    PatchMask in_any = 0;
    for (int i = 0; i < 2 * side; ++i)
      in_any |= masks[i] = first + i >= 0 && first + i < extent ? stack.mask(first + i) : 0;
    for (PatchMask rest = in_any & ~insignificant_pieces(); rest != 0; rest &= rest - 1) {
      const int number = __builtin_ctzll(rest);
      const int next = __builtin_ctzll((rest & (rest - 1)) | PatchMask(1) << piece_count);
      const auto piece = [&](int i) HWY_ATTR -> const Piece& {
        stack.piece_or_zeros(next, first + i, masks[i]).prefetch();
        return stack.piece_or_zeros(number, first + i, masks[i]);
      };
      PieceLines lines;
      fold(piece, rotations_before(layer, extent), rotations_before(layer + 1, extent), lines);
      for (int i = 0; i < patch_columns / wide_factor; ++i) {
        transform_tile<Direction::forward>(lines[i], layer, extent);
        keep_bundles(lines[i], number / pieces_per_chunk, first_kx_of(number) + i * wide_factor);
      }
    }
  }

  // piece(i) is that of slice i of the 64.
  template <class PieceAt>
  static HWY_INLINE void fold(PieceAt piece, const Rotation* at_start, const Rotation* at_end,
                              PieceLines& lines) {
    const auto fold_slice = [&](int z, int mirror, Rotation rotation, auto formula) HWY_ATTR {
      const Piece& own = piece(max_overlap + z);
      const Piece& mirrored = piece(max_overlap + mirror);
      UNDULA_UNROLL
      for (int kx = 0; kx < patch_columns; kx += wide_factor)
        lines[kx / wide_factor].set(
            z, formula(Load(wide_floats, own.at[kx]), Load(wide_floats, mirrored.at[kx]), rotation));
    };
    for (int k = 0; k < max_overlap; ++k) {
      fold_slice(k, -1 - k, at_start[k], Folding<WideLanes>::fold_after);
      fold_slice(side - 1 - k, side + k, at_end[k], Folding<WideLanes>::fold_before);
    }
  }

  HWY_INLINE void keep_bundles(const WideLines& lines, int chunk, int first_b) {
    alignas(64) float largest[wide];
    Store(lines.largest(), wide_floats, largest);
    summarize(wide_floats, lines.at[0], Load(wide_floats, largest), first_line_of(chunk, first_b));
    for (int i = 0; i < wide_factor; ++i) {
      if (!mark(chunk, first_b + i, Load(floats, largest + i * width))) continue;
      Bundle& bundle = spectrum_.bundle[chunk][first_b + i];
      UNDULA_UNROLL
      for (int kz = 0; kz < side; ++kz) Store(Load(floats, &lines.at[kz][i * width]), floats, bundle.at[kz]);
    }
  }

  alignas(64) float largest_[width] = {};
  float threshold_;
  Spectrum& spectrum_;
  const lapped::BlockSummary* known_;
  lapped::BlockSummary* unset_;
};

// Writes tile z of a block of a plane or a line.
HWY_INLINE void store_tile(const Spectrum& spectrum, int z, const Stack& stack) {
  PatchMask present = 0;
  for (int number = 0; number < piece_count; ++number) {
    if (!spectrum.is_significant(number / pieces_per_chunk, z)) continue;
    const float* const from = spectrum.bundle[number / pieces_per_chunk][z].at[first_kx_of(number)];
    Words bits = Zero(words);
    UNDULA_UNROLL
    for (int i = 0; i < patch_columns; ++i) bits = bits | BitCast(words, Load(floats, from + i * width));
    if (!any_set(bits)) continue;
    std::memcpy(&stack.piece(number, 0), from, sizeof(Piece));
    present |= PatchMask(1) << number;
  }
  stack.mask(0) = present;
}

// Takes a block of a volume back along z, and writes those of its slices that are listed. `dequantize` marks
// the bundles of a group together, so those of a wide vector are alike.
HWY_INLINE void store_slices(const Spectrum& spectrum, int64_t layer, int64_t extent, lapped::Span slices,
                             const Stack& stack) {
  PatchMask present = 0;
  for (int number = 0; number < piece_count; ++number) {
    const int chunk = number / pieces_per_chunk;
    if ((spectrum.significant[chunk] >> first_kx_of(number) & ((1U << patch_columns) - 1)) == 0) continue;
    present |= PatchMask(1) << number;
    for (int64_t z = slices.first; z < slices.end; ++z) stack.piece(number, z).prefetch();
    PieceLines lines;
    for (int i = 0; i < patch_columns / wide_factor; ++i) {
      const int b = first_kx_of(number) + i * wide_factor;
      if (!spectrum.is_significant(chunk, b)) {
        lines[i].clear();
        continue;
      }
      const WideAddress from = {spectrum.bundle[chunk][b].at[0],
                                spectrum.bundle[chunk][b + wide_factor - 1].at[0]};
      UNDULA_UNROLL
      for (int kz = 0; kz < side; ++kz) lines[i].set(kz, load_wide(wide_floats, from + kz * width));
      transform_tile<Direction::inverse>(lines[i], layer, extent);
    }
    for (int64_t z = slices.first; z < slices.end; ++z) {
      Piece& piece = stack.piece(number, z);
      UNDULA_UNROLL
      for (int kx = 0; kx < patch_columns; kx += wide_factor)
        Store(lines[kx / wide_factor].get(int(z % side)), wide_floats, piece.at[kx]);
    }
  }
  for (int64_t z = slices.first; z < slices.end; ++z) stack.mask(z) = present;
}

// Writes the spectra that `spectra` has room for. They are still folded along z.
HWY_NOINLINE inline void inverse_block(const Grid& grid, uint32_t block, const Spectrum& spectrum,
                                       const lapped::Spectra& spectra) {
  const Place place = place_of(grid, block);
  for (int z = 0, count = grid.rank == 3 ? 1 : slice_count(grid, place); z < count; ++z) {
    const lapped::TilePlace tile = lapped::tile_of(grid, place, z);
    if (!spectra.rows.holds(tile.row)) continue;
    const Stack stack(spectra, place.item, tile.row, tile.column);
    const lapped::Span slices = {max(side * tile.layer, spectra.slices.first),
                                 min(side * (tile.layer + 1), spectra.slices.end)};
    grid.rank == 3 ? store_slices(spectrum, tile.layer, grid.extent.z, slices, stack)
                   : store_tile(spectrum, z, stack);
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
