// The blocks that a resident group works through: numbers g, g + groups, ... of a list.
//
// Finding a thread's column takes divisions and 64-bit clipping, a fifth as much work as the transforms. So
// the 32 threads of a slice each find that slice in one of the next 32 blocks, and a visit only reads the
// answer.
#pragma once

#include "gpu/batch.hpp"
#include "gpu/block_io.hpp"

namespace undula::gpu {

// By slice, then turn:  63 offset of the slice, in samples 14 | full block 13 | slice in the window 12 | 11
// slot 0
struct Route {
  int64_t stops[side][side];
};

// `Stops` gives slot(i), the slot of number i, and block(slot).
template <class Stops>
class Tour {
 public:
  UNDULA_DEVICE Tour(Route& route, const Field& field, uint32_t count, Stops stops)
      : route_(route), field_(field), count_(count), stops_(stops), number_(group_index() - group_count()) {}

  // To the next block, if there is one. Every thread of the group makes the call.
  UNDULA_DEVICE bool advance() {
    number_ += group_count();
    if (number_ >= count_) return false;
    if (++turn_ < side - 1) return true;
    wave_sync();
    stop_at(minor_index()) = find(number_ + minor_index() * group_count());
    wave_sync();
    turn_ = 0;
    return true;
  }

  UNDULA_DEVICE uint32_t slot() const { return uint32_t(stop_at(turn_)) % max_batch_blocks; }
  // After the last block, slot 0.
  UNDULA_DEVICE uint32_t next_slot() const { return uint32_t(stop_at(turn_ + 1)) % max_batch_blocks; }

  template <class Sample>
  UNDULA_DEVICE Site<Sample> site() const {
    const int64_t stop = stop_at(turn_);
    if ((stop & (inside | full)) != (inside | full)) return locate<Sample>(field_, stops_.block(slot()));
    Sample* start = static_cast<Sample*>(field_.data) + (stop >> 14) + minor_index() * field_.stride.x;
    return {{start, row_stride(), 0, side}, {side, side, side, side, false}};
  }

  // Asks for the next block to be brought into the cache, a row of binary32 samples per thread.
  UNDULA_DEVICE void prefetch_next(bool wanted) const {
    const int64_t stop = stop_at(turn_ + 1);
    if (wanted && (stop & inside) != 0)
      prefetch(static_cast<float*>(field_.data) + (stop >> 14) + minor_index() * row_stride());
  }

 private:
  static constexpr int64_t inside = max_batch_blocks;
  static constexpr int64_t full = 2 * inside;
  static_assert(max_batch_blocks == 1 << 12);

  UNDULA_DEVICE int64_t& stop_at(int turn) const { return route_.stops[major_index()][turn]; }

  UNDULA_DEVICE int64_t row_stride() const {
    return field_.grid.rank == 1 ? side * field_.stride.x : field_.stride.y;
  }

  UNDULA_DEVICE int64_t find(uint32_t number) const {
    if (number >= count_) return 0;
    const uint32_t slot = stops_.slot(number);
    const Place place = place_of(field_.grid, stops_.block(slot));
    const ItemStart item = item_start(field_, place.item);
    const Slice slice = slice_of(field_.grid, place, major_index());
    const Column left = column_of(field_, item, slice, 0);
    const Column right = column_of(field_, item, slice, side - 1);
    const bool whole = left.first + right.first == 0 && left.last + right.last == 2 * side;
    return (whole ? left.offset * (1 << 14) + inside : 0) + (is_full(field_.grid, place) ? full : 0) + slot;
  }

  Route& route_;
  const Field& field_;
  uint32_t count_;
  Stops stops_;
  uint32_t number_;
  int turn_ = side;
};

}  // namespace undula::gpu
