// The statistics stage: sums of squares in the order of core/sums.hpp.
#pragma once

#include <span>

#include "core/sums.hpp"
#include "fast_cpu/samples.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// 32 neighbouring terms of `fold`, which form one of its subtrees: the columns of a slice, or the slices of a
// block.
struct alignas(64) Terms {
  double at[side] = {};

  HWY_INLINE double fold() {
    UNDULA_UNROLL
    for (int count = side / 2; count >= 1; count /= 2) {
      UNDULA_UNROLL
      for (int64_t i = 0; i < count; ++i) at[i] = at[2 * i] + at[2 * i + 1];
    }
    return at[0];
  }

  HWY_INLINE void add_squares(int x, Vector<double> terms) {
    const Tag<double> tag;
    Store(MulAdd(terms, terms, Load(tag, at + x)), tag, at + x);
  }

  template <class Sample>
  HWY_INLINE void add_row(const Sample* row) {
    UNDULA_UNROLL
    for (int x = 0; x < side; x += lanes_in<double>) add_squares(x, load_as<double>(row + x));
  }
};

// A block's energy while it is being added up.
struct Tally {
  Terms slices;
  uint64_t count = 0;
};

// Sums slices that lie side by side row after row, so that memory is read in long runs.
template <class Sample>
class Strip {
 public:
  static constexpr int longest = 16;

  HWY_INLINE void add(const Field& field, const SliceView& view, int z, Tally& tally) {
    if (count_ > 0 && (count_ == longest || view.offset != next_offset_)) finish();
    members_[count_++] = {read_slice<Sample>(field, view, 0, tile_), &tally, z};
    next_offset_ = view.offset + side;
    tally.count += view.samples();
    if (!view.in_place) finish();
  }

  HWY_NOINLINE void finish() {
    for (int i = 0; i < count_; ++i) columns_[i] = {};
    // In rows. Hardware prefetchers stop at the end of each page.
    const int ahead = divide_up(longest, greater(count_, 1));
    for (int y = 0; y < side; ++y) {
      for (int i = 0; i < count_; ++i) {
        UNDULA_UNROLL
        for (int x = 0; x < side; x += 64 / sizeof(Sample))
          __builtin_prefetch(members_[i].rows[y + ahead] + x);
        columns_[i].add_row(members_[i].rows[y]);
      }
    }
    for (int i = 0; i < count_; ++i) {
      const double sum = columns_[i].fold();
      members_[i].tally->slices.at[members_[i].z] = is_finite(sum) ? sum : finite_part(members_[i]);
    }
    count_ = 0;
  }

 private:
  struct Member {
    Rows<Sample> rows;
    Tally* tally;
    int z;
  };

  static double finite_part(const Member& member) {
    Terms columns;
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const Sample sample = member.rows.at(y, x);
        if (is_finite(sample)) columns.at[x] = add_square(columns.at[x], sample);
        member.tally->count -= is_finite(sample) ? 0 : 1;
      }
    }
    return columns.fold();
  }

  Terms columns_[longest];
  Tile<Sample> tile_;
  Member members_[longest];
  int64_t next_offset_ = 0;
  int count_ = 0;
};

// Of cubes, the same slices of neighbouring blocks lie side by side; otherwise the slices of one block do.
template <class Sample>
void block_energies(const Field& field, uint32_t first, std::span<Energy> energies) {
  const size_t together = field.grid.rank == 3 ? Strip<Sample>::longest : 1;
  Strip<Sample> strip;
  for (size_t done = 0; done < energies.size(); done += together) {
    const size_t count = lesser(together, energies.size() - done);
    Tally tallies[Strip<Sample>::longest];
    SliceWalk walks[Strip<Sample>::longest];
    for (size_t i = 0; i < count; ++i) walks[i] = SliceWalk(field, uint32_t(first + done + i));
    for (int z = 0; z < side; ++z) {
      for (size_t i = 0; i < count; ++i) {
        SliceView view;
        walks[i].view(z, view);
        if (view.rows > 0) strip.add(field, view, z, tallies[i]);
      }
    }
    strip.finish();
    for (size_t i = 0; i < count; ++i) energies[done + i] = {tallies[i].slices.fold(), tallies[i].count};
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
