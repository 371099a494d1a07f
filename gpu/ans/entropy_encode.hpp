// One wave encodes the rANS stream of one `ans` block. Twin: reference_cpu/ans/entropy.cpp.
//
// The chain of states is serial, and would stall on every load. So the wave works through its block as a
// software pipeline, in chunks of one group. It fetches levels three chunks ahead of the states, and looks up
// their symbols one chunk ahead. No branch stands between the three, so the loads fill the chain's idle
// cycles.
#pragma once

#include "core/packed/ans_tables.hpp"
#include "gpu/ans/contexts.hpp"
#include "gpu/rans.hpp"

namespace undula::gpu {

struct EncoderJob {
  ans::BlockHeader header;
  int significant;  // the number of significant groups
  bool partial;
  int tiles;  // of a block with flat groups
  int prefetched_groups;
  const int32_t* levels;
  uint32_t* words;  // of the rANS stream
  uint32_t room;    // the stream must be shorter than this many words
};

// A chunk is one group, with `Cells` of its cells in each hardware lane. `Turns` is false only for a stream
// of 64 lanes.
template <bool Flat, int Depth, int Cells, bool Turns>
class BlockEncoder {
 public:
  using Model = ContextModel<Flat>;

  UNDULA_DEVICE BlockEncoder(Model& model, const ans::Tables& tables, const EncoderJob& job, int attempt)
      : model_(model),
        tables_(tables),
        job_(job),
        // A lane that has no cell has a pitch of 0 and levels of 0, so it always finds the idle symbol.
        level_symbols_(opaque(&tables.level_symbols[ans::first_table(job.header)]
                                                   [ans::max_entry + (is_active() ? 0 : ans::idle_entry)])),
        table_pitch_(opaque(is_active() ? ans::entry_count : 0)),
        levels_(opaque(job.levels)),
        encoder_(job.words, 1 << job.header.log_lanes, attempt) {}

  // Returns false if another attempt is needed. It stops early once the stream has outgrown its room.
  UNDULA_DEVICE bool encode() {
    constexpr int run_groups = Model::run_length - Model::look_ahead;
    UNDULA_KEEP_LOOP
    for (int first = 0; first < job_.significant; first += run_groups) {
      model_.prepare_run(first, job_.significant, job_.partial, [](ans::CellContexts) { return 0U; });
      if (!encode_run(first, min(job_.significant - first, run_groups))) return !encoder_.failed();
    }
    UNDULA_KEEP_LOOP
    for (int section = ans::Grouping{Flat}.last_section(job_.header); section >= 0; --section) {
      const ans::BlockHeader box = ans::Grouping{Flat}.section_header(job_.header, section, job_.tiles);
      UNDULA_KEEP_LOOP
      for (int layer = int(box.last_a); layer >= 0; --layer) encode_contexts(box, 8 * section + layer);
    }
    encoder_.finish();
    return !encoder_.failed();
  }

  UNDULA_DEVICE uint32_t half_words() const { return encoder_.half_words(); }

 private:
  // What the symbols of a chunk are looked up by.
  struct Keys {
    int32_t levels[Cells] = {};
    int contexts[Cells];
  };

  struct Chunk {
    RansSymbol symbols[Cells];
  };

  UNDULA_DEVICE bool is_active() const { return !Flat || lane_index() < width; }

  static constexpr int width = Model::group_size / Cells;  // the number of hardware lanes in use

  UNDULA_DEVICE static int own_position() { return lane_index() & (width - 1); }

  // Here and below, `first` names a chunk by its number in the run.
  UNDULA_DEVICE Keys fetch(int first) const {
    Keys keys;
    const ans::CellContexts cells = model_.run[first];
    const int position = own_position();
    const int32_t* levels = levels_ + (group_number(cells) * Model::group_size + position);
    UNDULA_UNROLL
    for (int k = 0; k < Cells; ++k) {
      if (is_active()) keys.levels[k] = load_constant(levels + k * width);
      const uint32_t fields = cells.fields_of(position) + cells.fields_of(k * width);
      keys.contexts[k] = clamp(cells.unclamped(fields), 0, ans::context_count - 1);
    }
    return keys;
  }

  UNDULA_DEVICE Chunk look_up(const Keys& keys) const {
    Chunk chunk;
    UNDULA_UNROLL
    for (int k = 0; k < Cells; ++k)
      chunk.symbols[k] = load_constant(level_symbols_ +
                                       (keys.contexts[k] * table_pitch_ + ans::level_entry(keys.levels[k])));
    return chunk;
  }

  // Calls round(symbols, the number of the first of them) for the rounds of a chunk.
  template <class Round>
  UNDULA_DEVICE static void for_each_round(const Chunk& chunk, Round round) {
    UNDULA_UNROLL
    for (int first = 0; first < Cells; first += Depth) {
      RansSymbol symbols[Depth];
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) symbols[k] = chunk.symbols[first + k];
      round(symbols, first);
    }
  }

  enum class Path { fast, done, stop };

  // Encodes a chunk on the slow path if it needs that, and skips a chunk past the end of the run. It then
  // leaves idle symbols in it, so that a stream of 64 lanes can go through the fast path without a branch.
  //
  // All tests of the pipeline are here, because the compiler would move the look-ups behind any later one.
  UNDULA_DEVICE Path divert_if_slow(int first, int chunks, Chunk& chunk) {
    const uint32_t flags = chunk.symbols[0].limit | chunk.symbols[Cells - 1].limit;
    const uint32_t partial = model_.run[first].origin & partial_group;
    // A count of 0 wraps around, so one comparison finds both a stream that is just starting and one that is
    // full.
    const bool starting_or_full = encoder_.half_words() - 1 >= 2 * job_.room;
    if (!wave_any(((flags & ans::pending_flag) | partial) != 0 || starting_or_full || first >= chunks))
      return Path::fast;
    if (first < chunks) encode_slowly(first, partial != 0, chunk);
    UNDULA_UNROLL
    for (RansSymbol& symbol : chunk.symbols) symbol = idle_symbol();
    return !encoder_.failed() && encoder_.half_words() <= 2 * job_.room ? Path::done : Path::stop;
  }

  UNDULA_DEVICE void encode_fast(const Chunk& chunk, Path path) {
    if (Turns && path == Path::done) return;
    for_each_round(chunk, [&](const RansSymbol(&symbols)[Depth], int) {
      encoder_.for_each_turn(width, [&](int turn) { encoder_.template encode<false>(symbols, turn); });
    });
  }

  // The slow path knows absent cells and pending lanes, and notices a start that was too low.
  UNDULA_DEVICE void encode_slowly(int first, bool partial, Chunk& chunk) {
    const int group = group_number(model_.run[first]);
    const int position = own_position();
    UNDULA_UNROLL
    for (int k = 0; k < Cells; ++k) {
      if (partial && model_.cells_from(group, position + k * width) <= 0) chunk.symbols[k] = idle_symbol();
    }
    for_each_round(chunk, [&](const RansSymbol(&symbols)[Depth], int k) {
      const bool pending = ((symbols[0].limit | symbols[Depth - 1].limit) & ans::pending_flag) != 0;
      encoder_.for_each_turn(width, [&](int turn) {
        if (wave_any(pending && encoder_.has_turn(turn)))
          encode_pending(levels_ + (group * Model::group_size + position + k * width), symbols, turn);
        encoder_.encode(symbols, turn);
      });
    });
  }

  // Each half of a wave of 32 asks for one group.
  UNDULA_DEVICE void prefetch_two_groups(int first_group) const {
    const int group = model_.significant[min(first_group + lane_index() / 16, job_.significant - 1)];
    prefetch(levels_ + (group * Model::group_size + 4 * (lane_index() % 16)));
  }

  // The loop takes an even and an odd chunk in each pass, so that neither has to be copied from register to
  // register. Returns false if the encoder stops early.
  UNDULA_DEVICE bool encode_run(int first_group, int chunks) {
    Keys odd_keys = fetch(1);
    Keys even_keys = fetch(2);
    Chunk even = look_up(fetch(0));
    UNDULA_KEEP_LOOP
    for (int first = 0; first < chunks; first += 2) {
      const Path even_path = divert_if_slow(first, chunks, even);
      if (even_path == Path::stop) return false;
      if (Depth == 2) prefetch_two_groups(first_group + first + job_.prefetched_groups);
      Chunk odd = look_up(odd_keys);
      odd_keys = fetch(first + 3);
      encode_fast(even, even_path);

      const Path odd_path = divert_if_slow(first + 1, chunks, odd);
      if (odd_path == Path::stop) return false;
      even = look_up(even_keys);
      even_keys = fetch(first + 4);
      encode_fast(odd, odd_path);
    }
    return true;
  }

  UNDULA_DEVICE void encode_contexts(ans::BlockHeader box, int layer) {
    const int size = ans::layer_size(box);
    UNDULA_KEEP_LOOP
    for (int first = 0; first < size; first += Depth * width) {
      RansSymbol symbols[Depth];
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) {
        symbols[k] = idle_symbol();
        if (!is_active() || first + stream_lane(k) >= size) continue;
        const int group = ans::group_in_layer(box, layer, first + stream_lane(k));
        symbols[k] = load_constant(
            &tables_.context_symbols[model_.context_table(job_.header, group)][model_.contexts[group]]);
      }
      encoder_.for_each_turn(min(size - first, width), [&](int turn) { encoder_.encode(symbols, turn); });
    }
  }

  UNDULA_DEVICE void encode_bypass(const uint32_t (&values)[Depth], const int (&counts)[Depth], int turn) {
    RansSymbol symbols[Depth];
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) symbols[k] = RansSymbol::bypass(values[k], counts[k]);
    encoder_.encode(symbols, turn);
  }

  // Encodes the rounds of bypass bits that follow a round of tokens, last first. A round in which every lane
  // is idle changes nothing, so it is left out.
  UNDULA_DEVICE void encode_pending(const int32_t* round_levels, const RansSymbol (&symbols)[Depth],
                                    int turn) {
    int32_t levels[Depth];
    int extras[Depth];
    uint32_t values[Depth];
    int counts[Depth];
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      levels[k] =
          (symbols[k].limit & ans::pending_flag) != 0 ? load_constant(round_levels + k * wave_width()) : 0;
      extras[k] = abs(levels[k]) >= ans::literal_tokens ? bit_length(abs(levels[k])) - 2 : 0;
    }
    const int rounds = divide_up(int(wave_max(max(extras[0], extras[Depth - 1]))), max_bypass_bits);
    UNDULA_KEEP_LOOP
    for (int round = rounds - 1; round >= 0; --round) {
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) {
        values[k] = abs(levels[k]) >> max_bypass_bits * round;
        counts[k] = ans::bits_in_round(extras[k], round);
      }
      encode_bypass(values, counts, turn);
    }
    if (!wave_any(((symbols[0].limit | symbols[Depth - 1].limit) & ans::escaped_flag) != 0)) return;
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      values[k] = ans::signed_token(levels[k]) + ans::max_token;
      counts[k] = (symbols[k].limit & ans::escaped_flag) != 0 ? ans::escape_bits : 0;
    }
    encode_bypass(values, counts, turn);
  }

  Model& model_;
  const ans::Tables& tables_;
  const EncoderJob& job_;
  const RansSymbol* level_symbols_;
  int table_pitch_;
  const int32_t* levels_;
  WaveEncoder<Depth, Turns> encoder_;
};

}  // namespace undula::gpu
