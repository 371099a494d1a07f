// Stage: energy. It sums the squares of samples, in the order that core/sums.hpp fixes.
// Twin: reference_cpu/energy.cpp.
//
// Memory sets the speed here, so the stage reads slices of several blocks together, in long runs of
// addresses.
#pragma once

#include <span>

#include "core/sums.hpp"
#include "fast_cpu/samples.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// These are 32 neighbouring terms of `tree_sum`, which form one of its subtrees. They are either the columns
// of a slice or the slices of a block.
struct alignas(64) TreeTerms {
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
    for (int x = 0; x < side; x += wide_factor * lanes_in<double>) {
      add_squares(x, load_as<double, WideTag<double>>(row + x));
    }
  }
};

// This is a block's energy while it is being added up.
struct BlockEnergy {
  TreeTerms slices;
  uint64_t count = 0;  // the finite samples
};

// This collects slices, and then sums them all at once, one row of each in turn.
template <class Sample>
class SliceQueue {
 public:
  static constexpr int capacity = 64;

  // Queues slice z of a block. Its sum reaches `energy` no later than the next `finish`.
  HWY_INLINE void add(const Field& field, const SliceLocator& locator, int z, BlockEnergy& energy) {
    SliceView view;
    locator.view(z, view);
    if (view.rows == 0) return;
    if (!view.in_place && tiles_used_ == tile_count) finish();
    slices_[count_++] = {read_slice<Sample>(field, view, 0, tiles_[tiles_used_ % tile_count]), &energy, z};
    tiles_used_ += view.in_place ? 0 : 1;
    energy.count += view.samples();
  }

  HWY_NOINLINE void finish() {
    for (int i = 0; i < count_; ++i) columns_[i].clear();
    for (int y = 0; y < side; ++y) {
      for (int i = 0; i < count_; ++i) {
        if (tuned_for_xeon && y + rows_ahead < side) prefetch_row(slices_[i].rows[y + rows_ahead]);
        columns_[i].add_row(slices_[i].rows[y]);
      }
    }
    for (int i = 0; i < count_; ++i) {
      const double sum = columns_[i].tree_sum();
      slices_[i].energy->slices.at[slices_[i].z] = is_finite(sum) ? sum : sum_of_finite(slices_[i]);
    }
    count_ = 0;
    tiles_used_ = 0;
  }

 private:
  static constexpr int tile_count = 4;  // Tiles hold the slices that cannot be read in place.
  static constexpr int rows_ahead = 2;

  struct QueuedSlice {
    Rows<Sample> rows;
    BlockEnergy* energy;
    int z;
  };

  static HWY_INLINE void prefetch_row(const Sample* row) {
    UNDULA_UNROLL
    for (size_t x = 0; x < side; x += 64 / sizeof(Sample)) __builtin_prefetch(row + x);
  }

  // Sums a slice again without its missing samples, and takes those off the block's count.
  static double sum_of_finite(const QueuedSlice& slice) {
    TreeTerms columns;
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const Sample sample = slice.rows.at(y, x);
        if (is_finite(sample)) columns.at[x] = add_square(columns.at[x], sample);
        slice.energy->count -= is_finite(sample) ? 0 : 1;
      }
    }
    return columns.tree_sum();
  }

  TreeTerms columns_[capacity];
  Tile<Sample> tiles_[tile_count];
  QueuedSlice slices_[capacity];
  int tiles_used_ = 0;
  int count_ = 0;
};

// A core reads memory fastest as about four long runs of addresses at once. For rank 3, a run is the same
// slice of 16 neighbouring blocks. For rank 2 it is 16 slices of one block, and for rank 1 each slice is a
// run.
constexpr int runs_at_once = 4;
constexpr int run_length = 16;

template <class Sample>
HWY_INLINE void sum_blocks(const Field& field, std::span<const SliceLocator> blocks, BlockEnergy* sums,
                           SliceQueue<Sample>& queue) {
  const bool cubes = field.grid.rank == 3;
  const int slices = cubes ? runs_at_once : field.grid.rank == 2 ? run_length : 1;  // of each block, per pass
  const int count = int(blocks.size());
  for (int first = 0; first < side; first += slices) {
    for (int i = 0; i < count * slices; ++i) {
      const int block = cubes ? i / runs_at_once : i % count;
      const int z = first + (cubes ? i % runs_at_once : i / count);
      queue.add(field, blocks[block], z, sums[block]);
    }
    queue.finish();
  }
}

template <class Sample>
void block_energies(const Field& field, uint32_t first, std::span<Energy> energies) {
  static_assert(runs_at_once * run_length <= SliceQueue<Sample>::capacity);
  const size_t together = field.grid.rank == 3 ? run_length : runs_at_once;
  SliceQueue<Sample> queue;
  for (size_t done = 0, count = 0; done < energies.size(); done += count) {
    count = min(together, energies.size() - done);
    // A run ends with its row of blocks.
    if (field.grid.rank == 3)
      count = min<size_t>(count, field.grid.tiles_x - (first + done) % field.grid.tiles_x);
    BlockEnergy sums[run_length];
    SliceLocator blocks[run_length];
    for (size_t i = 0; i < count; ++i) blocks[i] = SliceLocator(field, uint32_t(first + done + i));
    sum_blocks(field, {blocks, count}, sums, queue);
    for (size_t i = 0; i < count; ++i) energies[done + i] = {sums[i].slices.tree_sum(), sums[i].count};
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
