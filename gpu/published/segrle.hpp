// `segrle`. Its tokens run along x, across the lines in which the values are packed.
#pragma once

#include "gpu/published/tokens.hpp"

namespace undula::gpu::coders {

// Finds the packed value at a position 1024 z + line.
struct LineIndex {
  uint32_t masks[block_lines];
  uint16_t first_value[block_lines];

  UNDULA_DEVICE uint32_t value_at(uint32_t position) const {
    const uint32_t line = position % block_lines;
    return first_value[line] + count_ones(masks[line] & ((1U << position / block_lines) - 1));
  }
};

// Thread 32 z + y has the tokens that end in row (z, y). Offsets leave out the padding until tokens are
// stored.
struct SegrleEncoder {
  static constexpr int threads = block_lines;
  static constexpr int min_workgroups = 2;
  static constexpr uint32_t start_words = max_token_bytes * block_samples / 32;
  struct Shared {
    LineIndex index;
    uint32_t rows[side][side + 1];
    uint32_t token_starts[start_words];  // a bit for each byte
    uint32_t segment_start[max_segments + 1];
    uint32_t segments;
    uint16_t row_end[block_lines];  // of the occupied rows in turn: the position after the last nonzero
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const EncodeSlot& local) {
    if (local.count == 0) {
      if (thread() < segment_bytes / 4)
        local.body[thread()] = thread() == 0 ? long_run | block_samples << 8 : 0;
      return size_of(segment_bytes);
    }
    const Row row = find_row(shared, local);
    uint32_t bytes = 0;
    for_each_token(shared, local, row, [&](Token token) { bytes += token.bytes; });
    const Scanned placed = workgroup_exclusive_sum_once(shared.scan, bytes);
    uint32_t offset = placed.before;
    for_each_token(shared, local, row, [&](Token token) {
      atomic_or(&shared.token_starts[offset / 32], 1U << offset % 32);
      offset += token.bytes;
    });
    barrier();
    if (thread() == 0) cut_segments(shared, placed.total);
    barrier();
    write_tokens(shared, local, row, placed.before);
    pad_segments(shared, local);
    return size_of(shared.segments * segment_bytes);
  }

 private:
  struct Row {
    uint32_t mask;
    uint32_t first_zero;  // the position after the last nonzero of the rows before
  };

  UNDULA_DEVICE static Row find_row(Shared& shared, const EncodeSlot& local) {
    const uint32_t line = local.masks[thread()];
    prefetch_all<threads>(local.values, local.count);
    for (uint32_t i = thread(); i < start_words; i += threads) shared.token_starts[i] = 0;
    shared.index.masks[thread()] = line;
    shared.rows[thread() % side][thread() / side] = transpose_bits<side>(line);
    shared.index.first_value[thread()] =
        uint16_t(workgroup_exclusive_sum(shared.scan, count_ones(line)).before);
    const uint32_t mask = shared.rows[thread() / side][thread() % side];
    const uint32_t rank = workgroup_exclusive_sum_once(shared.scan, min(mask, 1U)).before;
    if (mask != 0) shared.row_end[rank] = uint16_t(side * thread() + bit_length(mask));
    barrier();
    return {mask, rank == 0 ? 0U : shared.row_end[rank - 1]};
  }

  template <class Emit>
  UNDULA_DEVICE static void for_each_token(Shared& shared, const EncodeSlot& local, Row row, Emit emit) {
    UNDULA_KEEP_LOOP
    for (; row.mask != 0; row.mask &= row.mask - 1) {
      const uint32_t position = side * thread() + lowest_one(row.mask);
      if (position > row.first_zero) emit(run_token(position - row.first_zero, segment_zero));
      emit(level_token(local.values[shared.index.value_at(position)]));
      row.first_zero = position + 1;
    }
    if (thread() == threads - 1 && row.first_zero < block_samples)
      emit(run_token(block_samples - row.first_zero, segment_zero));
  }

  // A segment's start depends on the one before, so this is a chain, of one short step for each segment.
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

  UNDULA_DEVICE static void write_tokens(Shared& shared, const EncodeSlot& local, Row row, uint32_t offset) {
    uint32_t segment = offset / segment_bytes;
    for_each_token(shared, local, row, [&](Token token) {
      while (shared.segment_start[segment + 1] <= offset) ++segment;
      uint8_t* out = local.bytes() + (segment * segment_bytes + offset - shared.segment_start[segment]);
      put_token(out, token);
      offset += token.bytes;
    });
  }

  UNDULA_DEVICE static void pad_segments(Shared& shared, const EncodeSlot& local) {
    UNDULA_KEEP_LOOP
    for (uint32_t i = thread(); i < shared.segments * segment_bytes; i += threads) {
      const uint32_t* const start = shared.segment_start + i / segment_bytes;
      if (i % segment_bytes >= start[1] - start[0]) local.bytes()[i] = 0;
    }
  }
};

// Each thread reads its own segments: for their length, for the masks, and for the values. A block of a
// wavefield has a few dozen segments, so groups are small and many are resident.
struct SegrleDecoder {
  static constexpr int threads = 64;
  static constexpr int min_workgroups = 32;
  struct Shared {
    LineIndex index;
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const DecodeSlot& local) {
    if (local.size % segment_bytes != 0) return malformed;
    prefetch_all<threads>(local.bytes(), local.size);
    LineIndex& index = shared.index;
    for (uint32_t line = thread(); line < block_lines; line += threads) index.masks[line] = 0;
    const Scanned covered =
        workgroup_exclusive_sum_once(shared.scan, for_each_level(local, 0, [](uint32_t, int32_t) {}));
    if (covered.total != block_samples) return malformed;
    for_each_level(local, covered.before, [&](uint32_t position, int32_t) {
      atomic_or(&index.masks[position % block_lines], 1U << position / block_lines);
    });
    barrier();
    const uint32_t count = index_masks(shared, local);
    barrier();
    for_each_level(local, covered.before,
                   [&](uint32_t position, int32_t level) { local.values[index.value_at(position)] = level; });
    return count;
  }

 private:
  // Visits the nonzeros of this thread's segments. Returns the position after them, or `malformed`.
  template <class Visit>
  UNDULA_DEVICE static uint32_t for_each_level(const DecodeSlot& local, uint32_t position, Visit visit) {
    const uint32_t share = divide_up(local.size / segment_bytes, uint32_t(threads)) * segment_bytes;
    const uint32_t end = min((thread() + 1) * share, local.size);
    for (uint32_t start = thread() * share; start < end; start += segment_bytes) {
      TokenReader tokens = {local.bytes() + start, 0, segment_bytes};
      while (tokens.next < tokens.end && tokens.bytes[tokens.next] != 0) {
        const Run run = tokens.read(segment_zero);
        if (run.length == 0 || position + run.length > block_samples) return malformed;
        if (run.level != 0) visit(position, run.level);
        position += run.length;
      }
    }
    return position;
  }

  UNDULA_DEVICE static uint32_t index_masks(Shared& shared, const DecodeSlot& local) {
    constexpr uint32_t own_lines = block_lines / threads;
    LineIndex& index = shared.index;
    for (uint32_t line = thread(); line < block_lines; line += threads) local.masks[line] = index.masks[line];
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
