// This backend's layout of the scratch of the lapped transform. Twin: reference_cpu/lapped/spectra.hpp.
//
// A spectrum is cut into pieces, each of which is a vector high (ky) and a patch wide (kx). A piece is stored
// if any of its patches is present, and a spectrum's mask has a bit for each piece. The same piece of all
// slices lies together, because the block stage runs along z.
#pragma once

#include "core/lapped/spectra.hpp"
#include "fast_cpu/lapped/lines.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

using lapped::band_rows, lapped::patch_columns, lapped::PatchMask;

constexpr int pieces_per_chunk = side / patch_columns;
constexpr int piece_count = chunks * pieces_per_chunk;

// Coefficient (ky, kx) is at[kx % 8][ky % width] of the piece that `piece_number` names.
struct alignas(64) Piece {
  float at[patch_columns][width];

  HWY_INLINE void prefetch() const {
    constexpr int floats_per_line = 16;  // of the cache
    UNDULA_UNROLL
    for (int kx = 0; kx < patch_columns; kx += floats_per_line / width) __builtin_prefetch(at[kx]);
  }
};

inline constexpr Piece zero_piece = {};

constexpr int piece_number(int ky, int kx) { return ky / width * pieces_per_chunk + kx / patch_columns; }

// The spectra of one tile, in all slices of a region.
class Stack {
 public:
  Stack(const lapped::Spectra& spectra, uint32_t item, int64_t row, int64_t column)
      : slices_(spectra.slices) {
    const uint64_t first = spectra.number(spectra.stack(item, row, column), slices_.first);
    pieces_ = reinterpret_cast<Piece*>(spectra.values) + first * piece_count;
    masks_ = spectra.masks + first;
  }

  HWY_INLINE PatchMask& mask(int64_t slice) const { return masks_[slice - slices_.first]; }
  HWY_INLINE Piece& piece(int number, int64_t slice) const {
    return pieces_[int64_t(number) * slices_.size() + (slice - slices_.first)];
  }
  // `present` is the slice's mask.
  HWY_INLINE const Piece& piece_or_zeros(int number, int64_t slice, PatchMask present) const {
    return (present >> number & 1) != 0 ? piece(number, slice) : zero_piece;
  }

 private:
  lapped::Span slices_;
  Piece* pieces_;
  PatchMask* masks_;
};

// Stores the rows of a spectrum from `first_ky` on, which are the lanes of `rows`. A patch is dropped if none
// of its magnitudes exceeds the threshold. Returns the bits of the pieces that were stored.
HWY_INLINE PatchMask store_patches(const WideLines& rows, int first_ky, float threshold, const Stack& stack,
                                   int64_t slice) {
  PatchMask stored = 0;
  for (int kx = 0; kx < side; kx += patch_columns) {
    const uint32_t exceeding =
        bits_of(wide_floats, rows.largest<patch_columns>(kx) > Set(wide_floats, threshold));
    for (int lane = 0; lane < wide; lane += width) {
      const uint32_t lanes = exceeding >> lane & all_lanes;
      if (lanes == 0) continue;
      const auto kept =
          RebindMask(floats, lanes_of(((lanes & 0x0F) != 0 ? 0x0F : 0) | ((lanes & 0xF0) != 0 ? 0xF0 : 0)));
      const int number = piece_number(first_ky + lane, kx);
      Piece& piece = stack.piece(number, slice);
      UNDULA_UNROLL
      for (int i = 0; i < patch_columns; ++i)
        Store(IfThenElseZero(kept, Load(floats, &rows.at[kx + i][lane])), floats, piece.at[i]);
      stored |= PatchMask(1) << number;
    }
  }
  return stored;
}

// This says how a slice is unfolded along z: its value times `keep`, plus its mirror image's times `mix`.
struct Unfolding {
  int64_t slice, mirror;
  Rotation rotation;

  static Unfolding of(int64_t slice, int64_t extent) {
    const int64_t tile = nearest_face(slice);
    const int64_t face = side * tile;
    const int64_t k = slice >= face ? slice - face : face - 1 - slice;
    if (k >= overlap_before(tile, extent)) return {slice, slice, {1, 0}};
    const Rotation rotation = rotations_before(tile, extent)[k];
    // The formulas of the two sides differ only in this sign.
    return {slice, 2 * face - 1 - slice, {rotation.keep, slice >= face ? -rotation.mix : rotation.mix}};
  }
};

// Loads the rows of a spectrum from `first_ky` on into the lanes of `rows`, and unfolds them along z. Returns
// false, and does nothing, if they are all absent.
HWY_INLINE bool load_patches(const Stack& stack, const Unfolding& along_z, int first_ky, WideLines& rows) {
  constexpr PatchMask wanted = (PatchMask(1) << wide_factor * pieces_per_chunk) - 1;
  const PatchMask own = stack.mask(along_z.slice);
  const PatchMask mirrored = stack.mask(along_z.mirror);
  if (((own | mirrored) >> piece_number(first_ky, 0) & wanted) == 0) return false;
  const Rotation rotation = along_z.rotation;
  for (int kx = 0; kx < side; kx += patch_columns) {
    const auto address = [&](int64_t slice, PatchMask present) HWY_ATTR {
      return WideAddress{
          stack.piece_or_zeros(piece_number(first_ky, kx), slice, present).at[0],
          stack.piece_or_zeros(piece_number(first_ky + wide - width, kx), slice, present).at[0]};
    };
    const auto value = address(along_z.slice, own);
    const auto mirror = address(along_z.mirror, mirrored);
    UNDULA_UNROLL
    for (int i = 0; i < patch_columns; ++i) {
      rows.set(kx + i,
               Folding<WideLanes>::unfold_before(load_wide(wide_floats, value + i * width),
                                                 load_wide(wide_floats, mirror + i * width), rotation));
    }
  }
  return true;
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
