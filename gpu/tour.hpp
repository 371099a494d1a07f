// The blocks that a resident group works through: in each round a run of a list, of one block unless
// asked otherwise. The groups take turns at the places in a round, or some would get all the edge blocks.
//
// Finding a thread's column takes divisions and 64-bit clipping, a fifth as much work as the transforms. So
// the 32 threads of a slice each find that slice in one of the next 32 blocks, and a visit only reads the
// answer.
#pragma once

#include "gpu/block_io.hpp"
#include "gpu/dispatch.hpp"

namespace undula::gpu {

// By slice, then turn:
//   63 offset of the slice, in samples 23 | 22 tag 15 | ends its row | full | slice in the window | 11 slot 0
struct Route {
  int64_t stops[side][side];
};

// Every slot of a source.
struct SourceStops {
  const Source& source;

  UNDULA_DEVICE uint32_t slot(uint32_t i) const { return i; }
  UNDULA_DEVICE uint32_t block(uint32_t slot) const { return block_at(source, slot); }
  UNDULA_DEVICE static uint32_t tag(uint32_t /*slot*/) { return 0; }
};

// The listed slots of a target.
struct TargetStops {
  uint32_t first;
  const uint32_t* listed;

  UNDULA_DEVICE uint32_t slot(uint32_t i) const { return listed[i]; }
  UNDULA_DEVICE uint32_t block(uint32_t slot) const { return first + slot; }
  UNDULA_DEVICE static uint32_t tag(uint32_t /*slot*/) { return 0; }
};

// `Stops` gives slot(i), the slot of number i, block(slot), and tag(slot): eight bits that are read ahead.
template <class Stops>
class Tour {
 public:
  UNDULA_DEVICE Tour(Route& route, const Field& field, uint32_t count, Stops stops, int run_shift = 0)
      : route_(route), field_(field), count_(count), stops_(stops), run_shift_(run_shift) {}

  // Whether any slot of a tour without runs passes the test; all are looked at at once.
  template <class Test>
  UNDULA_DEVICE bool any_slot(Test test) const {
    bool found = false;
    for (uint32_t visit = thread_index(); visit * group_count() < count_; visit += block_lines) {
      found = found || (number_of(visit) < count_ && test(stops_.slot(number_of(visit))));
    }
    return barrier_any(found);
  }

  // To the next block, if there is one. Every thread of the group makes the call.
  UNDULA_DEVICE bool advance() {
    if ((++visit_ & 31) == lap) ++visit_;
    if ((visit_ & 31) == 0) {
      wave_sync();
      stop_at(minor_index()) = find(number_of((visit_ >> 5) * lap + minor_index()));
      wave_sync();
    }
    return wave_any(stop() != nowhere);  // all agree, and the vote tells the compiler so
  }

  UNDULA_DEVICE uint32_t slot() const { return uint32_t(stop()) % max_batch_blocks; }
  // Of the number of blocks before this one.
  UNDULA_DEVICE int parity() const { return int((visit_ - (visit_ >> 5)) % 2); }
  UNDULA_DEVICE bool has_next() const { return next_stop() != nowhere; }
  UNDULA_DEVICE uint32_t tag() const { return uint32_t(stop()) >> tag_shift & 0xFF; }
  // After the last block, these two give 0.
  UNDULA_DEVICE uint32_t next_tag() const { return uint32_t(next_stop()) >> tag_shift & 0xFF; }
  UNDULA_DEVICE uint32_t next_slot() const { return uint32_t(next_stop()) % max_batch_blocks; }

  // Whether the window holds all of this thread's slice.
  UNDULA_DEVICE bool is_inside() const { return (stop() & inside) != 0; }
  // Whether the next block of a volume is this one's neighbour along x.
  UNDULA_DEVICE bool next_adjoins() const { return (stop() & ends_row) == 0 && next_slot() == slot() + 1; }

  UNDULA_DEVICE bool is_full_block() const { return (stop() & full) != 0; }
  // Whether the block has all its samples and the window holds this thread's slice.
  UNDULA_DEVICE bool is_whole() const { return (stop() & (inside | full)) == (inside | full); }

  template <class Sample>
  UNDULA_DEVICE ColumnView<Sample> inside_column() const {
    Sample* start =
        static_cast<Sample*>(field_.data) + (stop() >> offset_shift) + minor_index() * field_.stride.x;
    return {start, row_stride(), 0, side, true};
  }

  // `Whole`: the caller knows that is_whole().
  template <class Sample, bool Whole = false>
  UNDULA_DEVICE Site<Sample> site() const {
    if (!Whole && !is_whole()) return locate<Sample>(field_, stops_.block(slot()));
    return {inside_column<Sample>(), {side, side, side, side, false}};
  }

  UNDULA_DEVICE bool next_is_inside() const { return (next_stop() & inside) != 0; }
  // Row y of this thread's slice of that block, for binary32 samples.
  UNDULA_DEVICE const float* next_row(int y) const {
    return static_cast<const float*>(field_.data) + (next_stop() >> offset_shift) + y * row_stride();
  }

  // Asks for the next block to be brought into the cache, a row per thread.
  UNDULA_DEVICE void prefetch_next(bool wanted) const {
    if (wanted && next_is_inside()) prefetch(next_row(minor_index()));
  }

 private:
  static constexpr int64_t inside = max_batch_blocks;
  static constexpr int64_t full = 2 * inside;
  static constexpr int64_t ends_row = 2 * full;
  static constexpr int tag_shift = 15;
  static constexpr int offset_shift = 23;
  static constexpr int64_t nowhere = 1 << offset_shift;  // an offset that is not inside
  static constexpr uint32_t lap = side - 1;              // the last stop is only looked ahead to
  static_assert(2 * ends_row == 1 << tag_shift);

  UNDULA_DEVICE int64_t stop() const { return stop_at(int(visit_ & 31)); }
  UNDULA_DEVICE int64_t next_stop() const { return stop_at(int(visit_ & 31) + 1); }

  UNDULA_DEVICE uint32_t number_of(uint32_t visit) const {
    const uint32_t round = visit >> run_shift_;
    const uint32_t run = round * group_count() + (group_index() + round) % group_count();
    return (run << run_shift_) + visit - (round << run_shift_);
  }

  UNDULA_DEVICE int64_t& stop_at(int turn) const { return route_.stops[major_index()][turn]; }

  UNDULA_DEVICE int64_t row_stride() const {
    return field_.grid.rank == 1 ? side * field_.stride.x : field_.stride.y;
  }

  UNDULA_DEVICE int64_t find(uint32_t number) const {
    if (number >= count_) return nowhere;
    const uint32_t slot = stops_.slot(number);
    const Place place = place_of(field_.grid, stops_.block(slot));
    const ItemStart item = item_start(field_, place.item);
    const Slice slice = slice_of(field_.grid, place, major_index());
    const Column left = column_of(field_, item, slice, 0);
    const Column right = column_of(field_, item, slice, side - 1);
    const bool whole =
        left.first + right.first == 0 && left.last + right.last == 2 * side && is_narrow(left.stride);
    return (whole ? left.offset * (1 << offset_shift) + inside : 0) +
           (is_full(field_.grid, place) ? full : 0) + (slice.origin.x + side >= field_.end.x ? ends_row : 0) +
           (stops_.tag(slot) << tag_shift) + slot;
  }

  Route& route_;
  const Field& field_;
  uint32_t count_;
  Stops stops_;
  int run_shift_;
  uint32_t visit_ = ~0U;  // 32 times the laps, plus the turn
};

}  // namespace undula::gpu
