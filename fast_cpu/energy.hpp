// The statistics stage: sums of squares in the order of core/sums.hpp.
#pragma once

#include <span>

#include "core/sums.hpp"
#include "fast_cpu/samples.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// 32 neighbouring terms of `tree_sum`, which form one of its subtrees: the columns of a slice, or the slices
// of a block.
struct alignas(64) Terms {
  double at[side] = {};

  HWY_INLINE void clear() {
    UNDULA_UNROLL
    for (int x = 0; x < side; x += lanes_in<double>) Store(Zero(Tag<double>()), Tag<double>(), at + x);
  }

  template <int First = 0, int Count = side>
  HWY_INLINE double tree_sum() const {
    if constexpr (Count == 1) {
      return at[First];
    } else {
      return tree_sum<First, Count / 2>() + tree_sum<First + Count / 2, Count / 2>();
    }
  }

  template <class V>
  HWY_INLINE void add_squares(int x, V terms) {
    const hn::DFromV<V> tag;
    Store(MulAdd(terms, terms, Load(tag, at + x)), tag, at + x);
  }

  template <class Sample>
  HWY_INLINE void add_row(const Sample* row) {
    UNDULA_UNROLL
    for (int x = 0; x < side; x += abreast * lanes_in<double>) {
      add_squares(x, load_as<double, WideTag<double>>(row + x));
    }
  }
};

// A block's energy while it is being added up.
struct Tally {
  Terms slices;
  uint64_t count = 0;
};

// Sums several slices at once, a row of each in turn.
template <class Sample>
class Strip {
 public:
  static constexpr int longest = 64;

  HWY_INLINE void add(const Field& field, const SliceWalk& walk, int z, Tally& tally) {
    SliceView view;
    walk.view(z, view);
    if (view.rows == 0) return;
    if (!view.in_place && tiles_taken_ == tile_count) finish();
    members_[count_++] = {read_slice<Sample>(field, view, 0, tiles_[tiles_taken_ % tile_count]), &tally, z};
    tiles_taken_ += view.in_place ? 0 : 1;
    tally.count += view.samples();
  }

  HWY_NOINLINE void finish() {
    for (int i = 0; i < count_; ++i) columns_[i].clear();
    for (int y = 0; y < side; ++y) {
      for (int i = 0; i < count_; ++i) {
        if (tuned_for_xeon && y + rows_ahead < side) ask_for(members_[i].rows[y + rows_ahead]);
        columns_[i].add_row(members_[i].rows[y]);
      }
    }
    for (int i = 0; i < count_; ++i) {
      const double sum = columns_[i].tree_sum();
      members_[i].tally->slices.at[members_[i].z] = is_finite(sum) ? sum : finite_part(members_[i]);
    }
    count_ = 0;
    tiles_taken_ = 0;
  }

 private:
  static constexpr int tile_count = 4;  // for slices that cannot be read in place
  static constexpr int rows_ahead = 2;

  struct Member {
    Rows<Sample> rows;
    Tally* tally;
    int z;
  };

  static HWY_INLINE void ask_for(const Sample* row) {
    UNDULA_UNROLL
    for (size_t x = 0; x < side; x += 64 / sizeof(Sample)) __builtin_prefetch(row + x);
  }

  static double finite_part(const Member& member) {
    Terms columns;
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const Sample sample = member.rows.at(y, x);
        if (is_finite(sample)) columns.at[x] = add_square(columns.at[x], sample);
        member.tally->count -= is_finite(sample) ? 0 : 1;
      }
    }
    return columns.tree_sum();
  }

  Terms columns_[longest];
  Tile<Sample> tiles_[tile_count];
  Member members_[longest];
  int tiles_taken_ = 0;
  int count_ = 0;
};

// A core reads memory fastest as about four long runs at once. Along a run, cubes follow each other, and so
// do the slices of one block of a lower rank.
constexpr int runs_at_once = 4;
constexpr int run_length = 16;

template <class Sample>
HWY_INLINE void tally_blocks(const Field& field, std::span<const SliceWalk> blocks, Tally* tallies,
                             Strip<Sample>& strip) {
  const bool cubes = field.grid.rank == 3;
  const int slices = cubes ? runs_at_once : field.grid.rank == 2 ? run_length : 1;
  const int count = int(blocks.size());
  for (int first = 0; first < side; first += slices) {
    for (int i = 0; i < count * slices; ++i) {
      const int block = cubes ? i / runs_at_once : i % count;
      strip.add(field, blocks[block], first + (cubes ? i % runs_at_once : i / count), tallies[block]);
    }
    strip.finish();
  }
}

template <class Sample>
void block_energies(const Field& field, uint32_t first, std::span<Energy> energies) {
  static_assert(runs_at_once * run_length <= Strip<Sample>::longest);
  const size_t together = field.grid.rank == 3 ? run_length : runs_at_once;
  Strip<Sample> strip;
  for (size_t done = 0, count = 0; done < energies.size(); done += count) {
    count = min(together, energies.size() - done);
    if (field.grid.rank == 3)
      count = min<size_t>(count, field.grid.tiles_x - (first + done) % field.grid.tiles_x);
    Tally tallies[run_length];
    SliceWalk blocks[run_length];
    for (size_t i = 0; i < count; ++i) blocks[i] = SliceWalk(field, uint32_t(first + done + i));
    tally_blocks(field, {blocks, count}, tallies, strip);
    for (size_t i = 0; i < count; ++i) energies[done + i] = {tallies[i].slices.tree_sum(), tallies[i].count};
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
