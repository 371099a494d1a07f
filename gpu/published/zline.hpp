// `zline`, for a block (rank 3) or a run of tiles (rank 2). Only the tokens of one line follow each other,
// and there each wave takes neighbouring lines, whose lengths are alike. All else is spread over the values.
#pragma once

#include "gpu/published/owners.hpp"
#include "gpu/published/tiles.hpp"
#include "gpu/published/tokens.hpp"

namespace undula::gpu::coders {

// In rank 2, the threads that share the lines of a tile.
constexpr int tile_quads = side / 4;

// The body of an empty rank 3 block: every line is two bytes long, and a short run of 32.
constexpr uint32_t empty_zline_bytes = 3 * block_lines;

UNDULA_DEVICE uint32_t empty_zline_word(uint32_t index) {
  return index < block_lines / 4 ? pack_bytes(2, 2, 2, 2) : pack_bytes(short_run, side, short_run, side);
}

template <int Rank>
struct ZlineEncoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 6;
  struct Shared {
    Staging<16 << 10> staging;
    Owners owners;
    uint32_t token_start[block_lines];
    uint16_t first_value[block_lines];
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const EncodeSlot& local) {
    if (Rank == 3 && local.count == 0) {
      for (uint32_t i = thread(); i < empty_zline_bytes / 4; i += threads)
        local.body[i] = empty_zline_word(i);
      return size_of(empty_zline_bytes);
    }
    const Masks masks = local.quad(thread());
    prefetch_all<threads>(local.values, local.count);
    const OwnLines own = index_lines(shared.owners, masks);
    barrier();
    const uint32_t lines = Rank == 3 ? block_lines : side * local.tiles;
    const uint32_t measured = measure_lines(shared.owners, local, own);
    const uint32_t lengths = 4 * thread() < lines ? measured : 0;
    const Placement placed = place_lines(shared, local, own, lengths);
    barrier();
    const uint32_t table = Rank == 3 ? 0 : tile_table_bytes(local.tiles),
                   size = table + lines + placed.token_bytes;
    write_staged<threads>(shared.staging, local.body, size, [&](uint8_t* out) {
      if (4 * thread() < lines) write_lengths(out, placed, lengths);
      UNDULA_KEEP_LOOP
      for (uint32_t line = thread(); line < lines; line += threads) {
        write_line(out + shared.token_start[line], local.mask(line), local.values + shared.first_value[line]);
      }
    });
    return size_of(size, table);
  }

 private:
  struct Placement {
    uint32_t lengths_start;  // of the thread's lines
    uint32_t tile_bytes;     // of its tile
    uint32_t token_bytes;    // of the block
  };

  // A byte for each own line. With literals alone, the length follows from the mask.
  UNDULA_DEVICE static uint32_t measure_lines(Owners& owners, const EncodeSlot& local, const OwnLines& own) {
    for_each_value<threads>(local, [&](uint32_t i, int32_t value) {
      if (!is_literal(value)) atomic_add(&owners.note_of(i), level_token(value).bytes - 1);
    });
    barrier();
    uint32_t lengths = 0;
    UNDULA_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      const uint32_t zeros = ~own.masks.at[i], first_zeros = zeros & ~(zeros << 1);
      lengths += uint32_t(count_ones(~zeros | first_zeros | (zeros & first_zeros << 1))) << 8 * i;
    }
    own.for_each_occupied([&](OccupiedLine line) { lengths += owners.notes[line.rank] << 8 * line.index; });
    return lengths;
  }

  UNDULA_DEVICE static Placement place_lines(Shared& shared, const EncodeSlot& local, const OwnLines& own,
                                             uint32_t lengths) {
    const uint32_t bytes = sum_of_bytes(lengths);
    const Scanned tokens = workgroup_exclusive_sum_once(shared.scan, bytes);
    Placement placed = {4 * thread(), 0, tokens.total};
    uint32_t start = block_lines + tokens.before, first_value = own.values.before;
    if constexpr (Rank == 2) {
      const Scanned in_tile = within_tile<tile_quads>(tokens.before, bytes);
      const uint32_t table = tile_table_bytes(local.tiles);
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

  UNDULA_DEVICE static void put_zeros(uint8_t*& out, uint32_t zeros) {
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
      put_zeros(out, position - done);
      put_level(out, level);
      done = position + 1;
    }
    put_zeros(out, side - done);
  }
};

template <int Rank>
struct ZlineDecoder {
  static constexpr int threads = quad_threads;
  struct Shared {
    Owners owners;
    alignas(Masks) uint32_t lines[block_lines];  // length (8 bits) | start (24), until it is the line's mask
    uint8_t level_at[block_lines][side + 4];     // the offset in its line of each nonzero's token
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const DecodeSlot& local) {
    prefetch_all<threads>(local.bytes(), local.size);
    if (Rank == 3 && is_empty(local)) return 0;
    Masks extents = {};
    const bool located = locate_lines(shared, local, extents);
    view_as<Masks>(shared.lines)[thread()] = extents;
    if (barrier_any(!located)) return malformed;
    bool valid = true;
    UNDULA_KEEP_LOOP
    for (uint32_t line = thread(); line < (Rank == 3 ? block_lines : side * local.tiles); line += threads) {
      valid = parse_line(shared, local, line) && valid;
    }
    if (barrier_any(!valid)) return malformed;
    const OwnLines own = index_lines(shared.owners, view_as<Masks>(shared.lines)[thread()]);
    view_as<Masks>(local.masks)[thread()] = own.masks;
    view_as<Masks>(shared.lines)[thread()] = extents;
    own.for_each_occupied([&](OccupiedLine line) {
      shared.owners.notes[line.rank] = line.first_value | (4 * thread() + line.index) << 16;
    });
    barrier();
    fill_values<threads>(local, own.values.total, [&](uint32_t i) { return read_level(shared, local, i); });
    return own.values.total;
  }

 private:
  UNDULA_DEVICE static bool is_empty(const DecodeSlot& local) {
    if (local.size != empty_zline_bytes) return false;
    uint32_t differences = 0;
    for (uint32_t i = thread(); i < empty_zline_bytes / 4; i += threads)
      differences |= local.body[i] ^ empty_zline_word(i);
    return !barrier_any(differences != 0);
  }

  // False if the lengths of the lines do not add up to their tile or block.
  UNDULA_DEVICE static bool locate_lines(Shared& shared, const DecodeSlot& local, Masks& extents) {
    constexpr uint32_t lines = Rank == 3 ? block_lines : side;
    const uint32_t tile = 4 * thread() / lines;
    const TileBytes unit = Rank == 3 ? TileBytes{0, local.size, true} : locate_tile(local, tile);
    const bool readable = unit.valid && unit.size >= lines;
    const uint32_t lengths = readable ? load_bytes(local.bytes() + unit.start + 4 * thread() % lines, 4) : 0;
    const uint32_t bytes = sum_of_bytes(lengths);
    Scanned tokens = workgroup_exclusive_sum_once(shared.scan, bytes);
    if constexpr (Rank == 2) tokens = within_tile<tile_quads>(tokens.before, bytes);
    uint32_t start = unit.start + lines + tokens.before;
    UNDULA_UNROLL
    for (uint32_t i = 0; i < 4 && readable; ++i) {
      extents.at[i] = (lengths >> 8 * i & 0xFF) | start << 8;
      start += lengths >> 8 * i & 0xFF;
    }
    if constexpr (Rank == 3) return local.ends_at(lines + tokens.total);
    return unit.valid && (tile >= local.tiles || unit.size == lines + tokens.total);
  }

  UNDULA_DEVICE static bool parse_line(Shared& shared, const DecodeSlot& local, uint32_t line) {
    TokenReader tokens = {local.bytes() + (shared.lines[line] >> 8), 0, shared.lines[line] & 0xFF};
    uint8_t* level_at = shared.level_at[line];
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

  UNDULA_DEVICE static int32_t read_level(Shared& shared, const DecodeSlot& local, uint32_t value) {
    const uint32_t note = shared.owners.note_of(value), line = note >> 16;
    const uint32_t start = (shared.lines[line] >> 8) + shared.level_at[line][value - (note & 0xFFFF)];
    return TokenReader{local.bytes(), start, local.size}.read(line_zero).level;
  }
};

}  // namespace undula::gpu::coders
