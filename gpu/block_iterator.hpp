// Takes a persistent workgroup through its share of a list of blocks.
//
// The list is dealt out in runs, which are single blocks unless the kernel asks for longer ones. Each time
// that every workgroup has had a run, the order of the workgroups rotates, or some would get all the edge
// blocks.
//
// Finding a thread's column takes divisions and 64-bit clipping, which is a fifth as much work as the
// transforms. So the 32 threads of a slice each locate that slice in one of the next 32 blocks, and leave the
// answer in LDS.
#pragma once

#include "gpu/block_io.hpp"
#include "gpu/dispatch.hpp"

namespace undula::gpu {

// Where the slices of a workgroup's next 32 blocks lie, by slice and then by block. `BlockIterator` has the
// fields.
struct BlockSchedule {
  int64_t entries[side][side];
};

// An iterator takes its blocks from a list with three functions: local(i) is the local number of its block i,
// block(local) is the number in the array, and tag(local) gives eight bits that the kernel wants a block
// ahead.

// Every block of a source.
struct SourceBlocks {
  const Source& source;

  UNDULA_DEVICE uint32_t local(uint32_t i) const { return i; }
  UNDULA_DEVICE uint32_t block(uint32_t local) const { return source.block(local); }
  UNDULA_DEVICE static uint32_t tag(uint32_t /*local*/) { return 0; }
};

// The blocks of a batch whose local numbers stand in a list.
struct ListedBlocks {
  uint32_t first;
  const uint32_t* listed;

  UNDULA_DEVICE uint32_t local(uint32_t i) const { return listed[i]; }
  UNDULA_DEVICE uint32_t block(uint32_t local) const { return first + local; }
  UNDULA_DEVICE static uint32_t tag(uint32_t /*local*/) { return 0; }
};

template <class Blocks>
class BlockIterator {
 public:
  UNDULA_DEVICE BlockIterator(BlockSchedule& schedule, const Field& field, uint32_t count, Blocks blocks,
                              uint32_t run_length = 1)
      : schedule_(schedule), field_(field), count_(count), blocks_(blocks), run_length_(run_length) {}

  // Whether test(local) holds for any of this workgroup's blocks. The runs must be single blocks.
  template <class Test>
  UNDULA_DEVICE bool any_block(Test test) const {
    bool found = false;
    for (uint32_t turn = thread_index(); turn * workgroup_count() < count_; turn += block_lines) {
      found = found || (list_position(turn) < count_ && test(blocks_.local(list_position(turn))));
    }
    return barrier_any(found);
  }

  // Moves to the next block, if there is one. Every thread of the workgroup makes the call.
  UNDULA_DEVICE bool advance() {
    if ((++cursor_ & 31) == blocks_per_schedule) ++cursor_;
    if ((cursor_ & 31) == 0) {
      wave_sync();
      entry_at(minor_index()) =
          locate_slice(list_position((cursor_ >> 5) * blocks_per_schedule + minor_index()));
      wave_sync();
    }
    return wave_any(entry() != past_the_end);  // all lanes agree, and the vote tells the compiler so
  }

  UNDULA_DEVICE uint32_t count() const { return count_; }
  UNDULA_DEVICE uint32_t local() const { return uint32_t(entry()) % max_batch_blocks; }
  // Alternates between 0 and 1 from block to block, for double buffering.
  UNDULA_DEVICE int parity() const { return int((cursor_ - (cursor_ >> 5)) % 2); }
  UNDULA_DEVICE bool has_next() const { return next_entry() != past_the_end; }
  UNDULA_DEVICE uint32_t tag() const { return uint32_t(entry()) >> tag_shift & 0xFF; }
  // After the last block, these two return 0.
  UNDULA_DEVICE uint32_t next_tag() const { return uint32_t(next_entry()) >> tag_shift & 0xFF; }
  UNDULA_DEVICE uint32_t next_local() const { return uint32_t(next_entry()) % max_batch_blocks; }

  // Whether the window holds all of this thread's slice.
  UNDULA_DEVICE bool is_inside() const { return (entry() & inside) != 0; }
  // Whether the block has all of its 32,768 samples.
  UNDULA_DEVICE bool is_full_block() const { return (entry() & full) != 0; }
  // Whether both hold, so that the thread needs no test for edges.
  UNDULA_DEVICE bool is_whole() const { return (entry() & (inside | full)) == (inside | full); }
  // Whether the next block of a volume is this one's neighbour along x.
  UNDULA_DEVICE bool next_adjoins() const { return (entry() & ends_row) == 0 && next_local() == local() + 1; }

  // This thread's column, where `is_inside` holds.
  template <class Sample>
  UNDULA_DEVICE ColumnView<Sample> inside_column() const {
    Sample* start =
        static_cast<Sample*>(field_.data) + (entry() >> offset_shift) + minor_index() * field_.stride.x;
    return {.start = start, .stride = row_stride(), .first = 0, .last = side, .known_whole = true};
  }

  // With `Whole`, the caller knows that `is_whole` holds.
  template <class Sample, bool Whole = false>
  UNDULA_DEVICE ThreadView<Sample> view() const {
    if (!Whole && !is_whole()) return view_block<Sample>(field_, blocks_.block(local()));
    return {inside_column<Sample>(), LineLengths::full()};
  }

  // Row y of this thread's slice, for binary32 samples and where `is_inside` holds.
  UNDULA_DEVICE const float* row(int y) const { return row_in(entry(), y); }

  UNDULA_DEVICE bool next_is_inside() const { return (next_entry() & inside) != 0; }
  UNDULA_DEVICE const float* next_row(int y) const { return row_in(next_entry(), y); }

  // Asks for the next block to be brought into the cache, one row per thread.
  UNDULA_DEVICE void prefetch_next(bool wanted) const {
    if (wanted && next_is_inside()) prefetch(next_row(minor_index()));
  }

 private:
  // An entry holds, from its lowest bit up: the local number, three flags, the tag, and the signed offset of
  // the slice in samples. The offset is valid only with the flag `inside`.
  static constexpr int64_t inside = max_batch_blocks;
  static constexpr int64_t full = 2 * inside;
  static constexpr int64_t ends_row = 2 * full;
  static constexpr int tag_shift = 15;
  static constexpr int offset_shift = 23;
  static_assert(2 * ends_row == 1 << tag_shift);
  // No block has this entry, since it has an offset without being inside.
  static constexpr int64_t past_the_end = 1 << offset_shift;
  // The last entry of a schedule only serves to look ahead, and is the first of the next schedule.
  static constexpr uint32_t blocks_per_schedule = side - 1;

  UNDULA_DEVICE int64_t& entry_at(int i) const { return schedule_.entries[major_index()][i]; }
  UNDULA_DEVICE int64_t entry() const { return entry_at(int(cursor_ & 31)); }
  UNDULA_DEVICE int64_t next_entry() const { return entry_at(int(cursor_ & 31) + 1); }

  // The position in the list of the block that this workgroup takes in a given turn.
  UNDULA_DEVICE uint32_t list_position(uint32_t turn) const {
    const uint32_t own_run = turn / run_length_;
    const uint32_t run = own_run * workgroup_count() + (workgroup_index() + own_run) % workgroup_count();
    return run * run_length_ + turn % run_length_;
  }

  UNDULA_DEVICE int64_t row_stride() const {
    return field_.grid.rank == 1 ? side * field_.stride.x : field_.stride.y;
  }

  UNDULA_DEVICE const float* row_in(int64_t slice_entry, int y) const {
    return static_cast<const float*>(field_.data) + (slice_entry >> offset_shift) + y * row_stride();
  }

  UNDULA_DEVICE int64_t locate_slice(uint32_t position) const {
    if (position >= count_) return past_the_end;
    const uint32_t local = blocks_.local(position);
    const Place place = place_of(field_.grid, blocks_.block(local));
    const ItemStart item = item_start(field_, place.item);
    const Slice slice = slice_of(field_.grid, place, major_index());
    const Column left = column_of(field_, item, slice, 0);
    const Column right = column_of(field_, item, slice, side - 1);
    const bool in_window =
        left.first + right.first == 0 && left.last + right.last == 2 * side && is_narrow(left.stride);
    return (in_window ? left.offset * (1 << offset_shift) + inside : 0) +
           (is_full(field_.grid, place) ? full : 0) + (slice.origin.x + side >= field_.end.x ? ends_row : 0) +
           (blocks_.tag(local) << tag_shift) + local;
  }

  BlockSchedule& schedule_;
  const Field& field_;
  uint32_t count_;
  Blocks blocks_;
  uint32_t run_length_;
  uint32_t cursor_ = ~0U;  // 32 times the number of schedules so far, plus the position in the present one
};

}  // namespace undula::gpu
