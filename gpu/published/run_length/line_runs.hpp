// Coder of the parts `line_runs` and `tokens`, which is `zline`, in both directions.
// Twin: reference_cpu/published/run_length/line_runs.cpp.
//
// Reads    the masks and values of one batch of blocks, or their bodies
// Writes   their bodies, or their masks and values, in scratch
// Threads  one workgroup per block of rank 3 or 2, four lines per thread
// LDS      the line of each value and the start of each line; the encoder also stages a short body
//          there, and the decoder keeps the offset of each value's token
//
// Only the tokens of one line form a serial chain. For those, a wave takes neighbouring lines, whose lengths
// are alike. All other work is spread over the values.
#pragma once

#include "gpu/published/owners.hpp"
#include "gpu/published/run_length/tokens.hpp"
#include "gpu/published/tiles.hpp"

namespace undula::gpu::coders {

// For rank 2, this many threads share the lines of a tile.
constexpr int tile_quads = side / 4;

// In a rank 3 block that is all zero, every line has a length of 2, and one short run of 32 zeros.
constexpr uint32_t all_zero_bytes = 3 * block_lines;

UNDULA_DEVICE uint32_t all_zero_word(uint32_t index) {
  return index < block_lines / 4 ? pack_bytes(2, 2, 2, 2) : pack_bytes(short_run, side, short_run, side);
}

template <int Rank>
struct LineRunsEncoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 6;
  struct Shared {
    // The owners serve only to measure the lines. With the smaller staging, 64 KB hold three workgroups.
    union {
      Owners owners;
      Staging<(builds_for_amd ? 14 : 16) << 10> staging;
    };
    uint32_t token_start[block_lines];
    uint16_t first_value[block_lines];
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const BlockToEncode& block) {
    if (Rank == 3 && block.count == 0) {
      for (uint32_t i = thread(); i < all_zero_bytes / 4; i += threads) block.body[i] = all_zero_word(i);
      return staged_size(all_zero_bytes);
    }
    const QuadMasks masks = block.quad(thread());
    prefetch_all<threads>(block.values, block.count);
    const OwnLines own = index_lines(shared.owners, masks);
    barrier();
    const uint32_t lines = Rank == 3 ? block_lines : side * block.tiles;
    const uint32_t measured = measure_lines(shared.owners, block, own);
    const uint32_t lengths = 4 * thread() < lines ? measured : 0;
    const Placement placed = place_lines(shared, block, own, lengths);
    barrier();
    const uint32_t table = Rank == 3 ? 0 : tile_table_bytes(block.tiles);
    const uint32_t size = table + lines + placed.token_bytes;
    write_staged<threads>(shared.staging, block.body, size, [&](uint8_t* out) {
      if (4 * thread() < lines) write_lengths(out, placed, lengths);
      UNDULA_KEEP_LOOP
      for (uint32_t line = thread(); line < lines; line += threads) {
        write_line(out + shared.token_start[line], block.mask(line), block.values + shared.first_value[line]);
      }
    });
    return staged_size(size, table);
  }

 private:
  struct Placement {
    uint32_t lengths_start;  // the offset of the lengths of this thread's lines
    uint32_t tile_bytes;     // the length of this thread's tile
    uint32_t token_bytes;    // the length of all tokens of the block
  };

  // Returns the lengths of this thread's four lines, a byte each. If all values are literals, a line's length
  // follows from its mask. The line's note collects the bytes that its other values add.
  UNDULA_DEVICE static uint32_t measure_lines(Owners& owners, const BlockToEncode& block,
                                              const OwnLines& own) {
    for_each_value<threads>(block, [&](uint32_t i, int32_t value) {
      if (!is_literal(value)) atomic_add(&owners.note_of(i), level_token(value).bytes - 1);
    });
    barrier();
    uint32_t lengths = 0;
    UNDULA_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      // A byte goes to each value, and to the first and the second zero of each run.
      const uint32_t zeros = ~own.masks.at[i];
      const uint32_t first_zeros = zeros & ~(zeros << 1);
      const uint32_t second_zeros = zeros & first_zeros << 1;
      lengths += uint32_t(count_ones(~zeros | first_zeros | second_zeros)) << 8 * i;
    }
    own.for_each_occupied(
        [&](OccupiedLine line) { lengths += owners.notes[line.ordinal] << 8 * line.index; });
    return lengths;
  }

  // Records where the tokens and the values of each line start.
  UNDULA_DEVICE static Placement place_lines(Shared& shared, const BlockToEncode& block, const OwnLines& own,
                                             uint32_t lengths) {
    const uint32_t bytes = sum_of_bytes(lengths);
    const Scanned tokens = workgroup_exclusive_sum_once(shared.scan, bytes);
    Placement placed = {4 * thread(), 0, tokens.total};
    uint32_t start = block_lines + tokens.before, first_value = own.values.before;
    if constexpr (Rank == 2) {
      const Scanned in_tile = within_tile<tile_quads>(tokens.before, bytes);
      const uint32_t table = tile_table_bytes(block.tiles);
      placed = {table + 4 * thread() + tokens.before - in_tile.before, side + in_tile.total, tokens.total};
      start = table + side * (thread() / tile_quads + 1) + tokens.before;
    }
    UNDULA_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      shared.token_start[4 * thread() + i] = start;
      shared.first_value[4 * thread() + i] = uint16_t(first_value);
      start += lengths >> 8 * i & 0xFF;
      first_value += count_ones(own.masks.at[i]);
    }
    return placed;
  }

  UNDULA_DEVICE static void write_lengths(uint8_t* out, Placement placed, uint32_t lengths) {
    store_bytes(out + placed.lengths_start, lengths, 4);
    if (Rank == 2 && thread() % tile_quads == 0)
      store_bytes(out + 2 * (thread() / tile_quads), placed.tile_bytes, 2);
  }

  UNDULA_DEVICE static void write_zeros(uint8_t*& out, uint32_t zeros) {
    if (zeros > 0) out[0] = zeros == 1 ? line_zero : short_run;
    if (zeros > 1) out[1] = uint8_t(zeros);
    out += min(zeros, 2U);
  }

  UNDULA_DEVICE static void write_line(uint8_t* out, uint32_t mask, const int32_t* values) {
    uint32_t done = 0;
    UNDULA_KEEP_LOOP
    for (; mask != 0; mask &= mask - 1) {
      const int32_t level = *values++;
      const uint32_t position = lowest_one(mask);
      write_zeros(out, position - done);
      write_level(out, level);
      done = position + 1;
    }
    write_zeros(out, side - done);
  }
};

// The decoder takes `Lines` lines in a pass. With half of a block's, 64 KB hold two workgroups.
template <int Rank, uint32_t Lines>
struct LineRunsDecoder {
  static constexpr int threads = quad_threads;
  static constexpr bool one_pass = Lines == block_lines;
  static constexpr int min_workgroups = one_pass ? 1 : 2;
  struct Shared {
    Owners owners;
    // A line's extent has its length in bits 0 to 7, and its start above them. `parse_line` replaces it with
    // the line's mask, and the extent is put back once the masks are read.
    alignas(QuadMasks) uint32_t lines[block_lines];
    // The offset of each value's token within its line. The padding spreads the lines over the banks.
    uint8_t level_at[Lines][side + (one_pass ? 4 : 2)];
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const BlockToDecode& block) {
    prefetch_all<threads>(block.bytes(), block.size);
    if (Rank == 3 && is_all_zero(block)) return 0;
    QuadMasks extents = {};
    const bool located = locate_lines(shared, block, extents);
    view_as<QuadMasks>(shared.lines)[thread()] = extents;
    if (barrier_any(!located)) return malformed;
    uint32_t count = 0;
    UNDULA_KEEP_LOOP
    for (uint32_t first = 0; first < block_lines && count < malformed; first += Lines) {
      if (first > 0) barrier();
      count += decode_pass(shared, block, extents, first, block.values + count);
    }
    return count;
  }

 private:
  // Decodes the lines from `first` on into `values`. Returns the number of their values, or `malformed`.
  UNDULA_DEVICE static uint32_t decode_pass(Shared& shared, const BlockToDecode& block,
                                            const QuadMasks& extents, uint32_t first, int32_t* values) {
    const uint32_t end = Rank == 3 ? first + Lines : min(first + Lines, side * block.tiles);
    bool valid = true;
    UNDULA_KEEP_LOOP
    for (uint32_t line = first + thread(); line < end; line += threads) {
      valid = parse_line(shared, block, line) && valid;
    }
    if (barrier_any(!valid)) return malformed;
    const bool takes_part = one_pass || 4 * thread() - first < Lines;
    QuadMasks masks = {};
    if (takes_part) masks = view_as<QuadMasks>(shared.lines)[thread()];
    const OwnLines own = index_lines(shared.owners, masks);
    if (takes_part) {
      view_as<QuadMasks>(block.masks)[thread()] = own.masks;
      view_as<QuadMasks>(shared.lines)[thread()] = extents;
    }
    own.for_each_occupied([&](OccupiedLine line) {
      // The note has the line's first value in its low half, and its number in the high half.
      shared.owners.notes[line.ordinal] = line.first_value | (4 * thread() + line.index) << 16;
    });
    barrier();
    for_each_index<threads>(
        own.values.total, [&](uint32_t i) { return read_level(shared, block, i); },
        [&](uint32_t i, int32_t level) { values[i] = level; });
    return own.values.total;
  }

  UNDULA_DEVICE static bool is_all_zero(const BlockToDecode& block) {
    if (block.size != all_zero_bytes) return false;
    uint32_t differences = 0;
    for (uint32_t i = thread(); i < all_zero_bytes / 4; i += threads)
      differences |= block.body[i] ^ all_zero_word(i);
    return !barrier_any(differences != 0);
  }

  // Finds the extents of this thread's lines. Returns false if the lengths do not add up to their tile or
  // block.
  UNDULA_DEVICE static bool locate_lines(Shared& shared, const BlockToDecode& block, QuadMasks& extents) {
    constexpr uint32_t lines = Rank == 3 ? block_lines : side;
    const uint32_t tile = 4 * thread() / lines;
    const TileBytes payload = Rank == 3 ? TileBytes{0, block.size, true} : locate_tile(block, tile);
    const bool readable = payload.valid && payload.size >= lines;
    const uint32_t lengths =
        readable ? load_bytes(block.bytes() + payload.start + 4 * thread() % lines, 4) : 0;
    const uint32_t bytes = sum_of_bytes(lengths);
    Scanned tokens = workgroup_exclusive_sum_once(shared.scan, bytes);
    if constexpr (Rank == 2) tokens = within_tile<tile_quads>(tokens.before, bytes);
    uint32_t start = payload.start + lines + tokens.before;
    UNDULA_UNROLL
    for (uint32_t i = 0; i < 4 && readable; ++i) {
      extents.at[i] = (lengths >> 8 * i & 0xFF) | start << 8;
      start += lengths >> 8 * i & 0xFF;
    }
    if constexpr (Rank == 3) return block.ends_at(lines + tokens.total);
    return payload.valid && (tile >= block.tiles || payload.size == lines + tokens.total);
  }

  // Finds a line's mask and the offsets of its values. Returns false if its tokens are malformed.
  UNDULA_DEVICE static bool parse_line(Shared& shared, const BlockToDecode& block, uint32_t line) {
    TokenReader tokens = {block.bytes() + (shared.lines[line] >> 8), 0, shared.lines[line] & 0xFF};
    uint8_t* level_at = shared.level_at[one_pass ? line : line % Lines];
    uint32_t mask = 0, position = 0;
    UNDULA_KEEP_LOOP
    while (tokens.next < tokens.end && position < side) {
      *level_at = uint8_t(tokens.next);
      const Run run = tokens.read(line_zero);
      if (run.level != 0) {
        mask |= 1U << position;
        ++level_at;
      }
      position += run.length == 0 ? malformed : run.length;
    }
    shared.lines[line] = mask;
    return tokens.next == tokens.end && position == side;
  }

  UNDULA_DEVICE static int32_t read_level(Shared& shared, const BlockToDecode& block, uint32_t value) {
    const uint32_t note = shared.owners.note_of(value), line = note >> 16;
    const uint8_t* level_at = shared.level_at[one_pass ? line : line % Lines];
    const uint32_t start = (shared.lines[line] >> 8) + level_at[value - (note & 0xFFFF)];
    return TokenReader{block.bytes(), start, block.size}.read(line_zero).level;
  }
};

}  // namespace undula::gpu::coders
