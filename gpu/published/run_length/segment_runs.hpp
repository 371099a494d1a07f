// Coder of the parts `segment_runs` and `tokens`, which is `segrle`, in both directions.
// Twin: reference_cpu/published/run_length/segment_runs.cpp.
//
// Reads    the masks and values of one batch of blocks, or their bodies
// Writes   their bodies, or their masks and values, in scratch
// Threads  one workgroup per block; the encoder has a thread per row along x, and the decoder has 64 threads
//          that share out the segments
// LDS      the mask and the first value of each line; the encoder also keeps where tokens and segments start
//
// The tokens run along x, across the lines in which the values are packed. A level's position in that order
// is 1024 z + line.
#pragma once

#include "gpu/published/run_length/tokens.hpp"

namespace undula::gpu::coders {

// This finds the index of the value at a position.
struct LineIndex {
  uint32_t masks[block_lines];
  uint16_t first_value[block_lines];

  UNDULA_DEVICE uint32_t value_at(uint32_t position) const {
    const uint32_t line = position % block_lines;
    return first_value[line] + count_ones(masks[line] & ((1U << position / block_lines) - 1));
  }
};

// Thread 32 z + y has the tokens that end in row (z, y). Offsets leave out the segments' padding, which is
// added only when the tokens are stored.
struct SegmentRunsEncoder {
  static constexpr int threads = block_lines;
  static constexpr int min_workgroups = 2;
  static constexpr uint32_t start_words = max_token_bytes * block_samples / 32;
  struct Shared {
    LineIndex index;
    uint32_t rows[side][side + 1];
    uint32_t token_starts[start_words];  // a bit for each byte that starts a token
    uint32_t segment_start[max_segments + 1];
    uint32_t segments;
    uint16_t row_end[block_lines];  // the position after each occupied row's last value, by ordinal
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const BlockToEncode& block) {
    if (block.count == 0) {
      // The body is one long run of zeros, and padding.
      if (thread() < segment_bytes / 4)
        block.body[thread()] = thread() == 0 ? long_run | block_samples << 8 : 0;
      return staged_size(segment_bytes);
    }
    const Row row = find_row(shared, block);
    uint32_t bytes = 0;
    for_each_token(shared, block, row, [&](Token token) { bytes += token.bytes; });
    const Scanned placed = workgroup_exclusive_sum_once(shared.scan, bytes);
    uint32_t offset = placed.before;
    for_each_token(shared, block, row, [&](Token token) {
      atomic_or(&shared.token_starts[offset / 32], 1U << offset % 32);
      offset += token.bytes;
    });
    barrier();
    if (thread() == 0) cut_segments(shared, placed.total);
    barrier();
    write_tokens(shared, block, row, placed.before);
    pad_segments(shared, block);
    return staged_size(shared.segments * segment_bytes);
  }

 private:
  struct Row {
    uint32_t mask;
    uint32_t first_zero;  // the position after the last value of the rows before
  };

  // Transposes the masks from lines along z to rows along x, and returns this thread's row.
  UNDULA_DEVICE static Row find_row(Shared& shared, const BlockToEncode& block) {
    const uint32_t line = block.masks[thread()];
    prefetch_all<threads>(block.values, block.count);
    for (uint32_t i = thread(); i < start_words; i += threads) shared.token_starts[i] = 0;
    shared.index.masks[thread()] = line;
    shared.rows[thread() % side][thread() / side] = transpose_bits<side>(line);
    shared.index.first_value[thread()] =
        uint16_t(workgroup_exclusive_sum(shared.scan, count_ones(line)).before);
    const uint32_t mask = shared.rows[thread() / side][thread() % side];
    const uint32_t ordinal = workgroup_exclusive_sum_once(shared.scan, min(mask, 1U)).before;
    if (mask != 0) shared.row_end[ordinal] = uint16_t(side * thread() + bit_length(mask));
    barrier();
    return {mask, ordinal == 0 ? 0U : shared.row_end[ordinal - 1]};
  }

  template <class Emit>
  UNDULA_DEVICE static void for_each_token(Shared& shared, const BlockToEncode& block, Row row, Emit emit) {
    UNDULA_KEEP_LOOP
    for (; row.mask != 0; row.mask &= row.mask - 1) {
      const uint32_t position = side * thread() + lowest_one(row.mask);
      if (position > row.first_zero) emit(run_token(position - row.first_zero, segment_zero));
      emit(level_token(block.values[shared.index.value_at(position)]));
      row.first_zero = position + 1;
    }
    if (thread() == threads - 1 && row.first_zero < block_samples)
      emit(run_token(block_samples - row.first_zero, segment_zero));
  }

  // Each segment starts with the last token that starts within 128 bytes of the segment before. That is a
  // serial chain, but with little work for each segment.
  UNDULA_DEVICE static void cut_segments(Shared& shared, uint32_t bytes) {
    uint32_t segments = 0, start = 0;
    for (; start < bytes; ++segments) {
      shared.segment_start[segments] = start;
      start = min(start + segment_bytes, bytes);
      while (start < bytes && (shared.token_starts[start / 32] >> start % 32 & 1) == 0) --start;
    }
    shared.segment_start[segments] = bytes;
    shared.segments = segments;
  }

  UNDULA_DEVICE static void write_tokens(Shared& shared, const BlockToEncode& block, Row row,
                                         uint32_t offset) {
    uint32_t segment = offset / segment_bytes;
    for_each_token(shared, block, row, [&](Token token) {
      while (shared.segment_start[segment + 1] <= offset) ++segment;
      uint8_t* out = block.bytes() + (segment * segment_bytes + offset - shared.segment_start[segment]);
      write_token(out, token);
      offset += token.bytes;
    });
  }

  UNDULA_DEVICE static void pad_segments(Shared& shared, const BlockToEncode& block) {
    UNDULA_KEEP_LOOP
    for (uint32_t i = thread(); i < shared.segments * segment_bytes; i += threads) {
      const uint32_t* const start = shared.segment_start + i / segment_bytes;
      if (i % segment_bytes >= start[1] - start[0]) block.bytes()[i] = 0;
    }
  }
};

// Each thread reads its own segments three times: for the number of levels that they cover, for the masks,
// and for the values. A block of a wavefield has a few dozen segments, so workgroups are small and many are
// resident.
struct SegmentRunsDecoder {
  static constexpr int threads = 64;
  static constexpr int min_workgroups = 32;
  struct Shared {
    LineIndex index;
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const BlockToDecode& block) {
    if (block.size % segment_bytes != 0) return malformed;
    prefetch_all<threads>(block.bytes(), block.size);
    LineIndex& index = shared.index;
    for (uint32_t line = thread(); line < block_lines; line += threads) index.masks[line] = 0;
    const Scanned covered =
        workgroup_exclusive_sum_once(shared.scan, for_each_level(block, 0, [](uint32_t, int32_t) {}));
    if (covered.total != block_samples) return malformed;
    for_each_level(block, covered.before, [&](uint32_t position, int32_t) {
      atomic_or(&index.masks[position % block_lines], 1U << position / block_lines);
    });
    barrier();
    const uint32_t count = index_masks(shared, block);
    barrier();
    for_each_level(block, covered.before,
                   [&](uint32_t position, int32_t level) { block.values[index.value_at(position)] = level; });
    return count;
  }

 private:
  // Calls visit(position, level) for the values in this thread's segments. Returns the position after those
  // segments, or `malformed`.
  template <class Visit>
  UNDULA_DEVICE static uint32_t for_each_level(const BlockToDecode& block, uint32_t position, Visit visit) {
    const uint32_t share = divide_up(block.size / segment_bytes, uint32_t(threads)) * segment_bytes;
    const uint32_t end = min((thread() + 1) * share, block.size);
    for (uint32_t start = thread() * share; start < end; start += segment_bytes) {
      TokenReader tokens = {block.bytes() + start, 0, segment_bytes};
      while (tokens.next < tokens.end && tokens.bytes[tokens.next] != 0) {
        const Run run = tokens.read(segment_zero);
        if (run.length == 0 || position + run.length > block_samples) return malformed;
        if (run.level != 0) visit(position, run.level);
        position += run.length;
      }
    }
    return position;
  }

  // Writes the masks to scratch, finds the first value of each line, and returns the number of values.
  UNDULA_DEVICE static uint32_t index_masks(Shared& shared, const BlockToDecode& block) {
    constexpr uint32_t own_lines = block_lines / threads;
    LineIndex& index = shared.index;
    for (uint32_t line = thread(); line < block_lines; line += threads) block.masks[line] = index.masks[line];
    const uint32_t first = own_lines * thread();
    uint32_t marked = 0;
    for (uint32_t i = 0; i < own_lines; ++i) marked += count_ones(index.masks[first + i]);
    Scanned values = workgroup_exclusive_sum_once(shared.scan, marked);
    for (uint32_t i = 0; i < own_lines; ++i) {
      index.first_value[first + i] = uint16_t(values.before);
      values.before += count_ones(index.masks[first + i]);
    }
    return values.total;
  }
};

}  // namespace undula::gpu::coders
