// Codes the classes and levels of `ans` blocks. A wave works through its block in rounds of two cells for
// each lane. Levels are fetched three rounds ahead of the chain of states and their symbols one, with no
// branch between the three, so that the look-ups fill the chain's idle cycles.
#include "core/ans/choices.hpp"
#include "gpu/ans/groups.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

constexpr int run_groups = BlockMap::model_count - BlockMap::look_ahead;

// A block of 64 lanes asks for its levels only this far ahead, or they would push each other out of the
// cache.
constexpr int groups_ahead = 16;

struct Block {
  Head head;
  int live;
  bool ragged;
  const int32_t* levels;
  uint32_t* words;  // of the rANS stream
  uint32_t room;    // the stream must be shorter
};

// As level_entry. A level came from a float, so it converts back exactly.
UNDULA_DEVICE int entry_without_branch(int32_t level) {
  const uint32_t beyond = top_bits_token(float(magnitude(level))) + (short_levels - short_tokens);
  const auto size = int(lesser(magnitude(level), beyond));
  return level < 0 ? -size : size;
}

// A round is `Cells / Depth` steps within one group. Only a wave of 64 with as many lanes has a single cell.
template <int Depth, int Cells>
class BlockEncoder {
 public:
  UNDULA_DEVICE BlockEncoder(BlockMap& map, const Tables& tables, const Block& block, int attempt)
      : map_(map),
        tables_(tables),
        block_(block),
        width_(Depth == 2 ? 32 : 1 << block.head.lane_shift),
        lane_(lane_index() & (width_ - 1)),
        // A lane that the stream lacks finds the idle symbol in every table.
        level_symbols_(pinned(
            &tables.level_symbols[first_table(block.head)][max_entry + (is_active() ? 0 : idle_entry)])),
        table_pitch_(pinned(is_active() ? entry_count : 0)),
        levels_(pinned(block.levels)),
        encoder_(block.words, Depth * width_, attempt) {}

  // False if it has to start over. It stops early once the stream has outgrown its room.
  UNDULA_DEVICE bool encode() {
    UNDULA_KEEP_LOOP
    for (int first = 0; first < block_.live; first += run_groups) {
      map_.find_models(first, block_.live, block_.ragged, [](GroupModel) { return 0U; });
      if (!put_run(first, lesser(block_.live - first, run_groups) * group_size)) return !encoder_.failed();
    }
    UNDULA_KEEP_LOOP
    for (int layer = int(block_.head.last_a); layer >= 0; --layer) put_classes(layer);
    encoder_.finish();
    return !encoder_.failed();
  }

  UNDULA_DEVICE uint32_t half_words() const { return encoder_.half_words(); }

 private:
  // What the symbols of a round are looked up by.
  struct Keys {
    int32_t levels[Cells] = {};
    int tables[Cells];
  };

  struct Round {
    RansSymbol symbols[Cells];
  };

  UNDULA_DEVICE bool is_active() const { return Depth == 2 || lane_index() < width_; }
  UNDULA_DEVICE int round_cells() const { return Cells * width_; }

  // `first` counts the cells of the run's groups.
  UNDULA_DEVICE Keys fetch(int first) const {
    Keys keys;
    const GroupModel model = map_.models[first >> 6];
    const int position = (first & 63) | lane_;
    const int32_t* levels = levels_ + (group_number(model) * group_size + position);
    UNDULA_UNROLL
    for (int k = 0; k < Cells; ++k) {
      if (is_active()) keys.levels[k] = load_constant(levels + k * width_);
      const uint32_t fields = GroupModel::fields_of(position) + GroupModel::fields_of(k * width_);
      keys.tables[k] = clamped(model.unbounded_table(fields), 0, class_count - 1);
    }
    return keys;
  }

  UNDULA_DEVICE Round look_up(const Keys& keys) const {
    Round round;
    UNDULA_UNROLL
    for (int k = 0; k < Cells; ++k) {
      round.symbols[k] = load_constant(
          level_symbols_ + (keys.tables[k] * table_pitch_ + entry_without_branch(keys.levels[k])));
    }
    return round;
  }

  // Calls put(symbols, the first one's number) for the steps of a round.
  template <class Put>
  UNDULA_DEVICE static void for_each_step(const Round& round, Put put) {
    UNDULA_UNROLL
    for (int first = 0; first < Cells; first += Depth) {
      RansSymbol symbols[Depth];
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) symbols[k] = round.symbols[first + k];
      put(symbols, first);
    }
  }

  // Puts a round that needs care, and leaves idle symbols in it; also in one past the run's end. False if the
  // encoder stops early. All tests are here, since the compiler moves look-ups behind any later one.
  UNDULA_DEVICE bool screen(int first, int cells, Round& round) {
    const uint32_t flags = round.symbols[0].limit | round.symbols[Cells - 1].limit;
    const uint32_t ragged = map_.models[first >> 6].origin & ragged_group;
    const bool starting_or_full = encoder_.half_words() - 1 >= 2 * block_.room;
    if (!wave_any(((flags & pending_flag) | ragged) != 0 || starting_or_full || first >= cells)) return true;
    if (first < cells) put_with_care(first, ragged != 0, round);
    UNDULA_UNROLL
    for (RansSymbol& symbol : round.symbols) symbol = idle_symbol();
    return !encoder_.failed() && encoder_.half_words() <= 2 * block_.room;
  }

  UNDULA_DEVICE void put(const Round& round) {
    for_each_step(round,
                  [&](const RansSymbol(&symbols)[Depth], int) { encoder_.template put<false>(symbols); });
  }

  UNDULA_DEVICE void put_with_care(int first, bool ragged, Round& round) {
    const int group = group_number(map_.models[first >> 6]);
    const int position = (first & 63) | lane_;
    UNDULA_UNROLL
    for (int k = 0; k < Cells; ++k) {
      if (ragged && map_.cells_from(group, position + k * width_) <= 0) round.symbols[k] = idle_symbol();
    }
    for_each_step(round, [&](const RansSymbol(&symbols)[Depth], int k) {
      if (wave_any(((symbols[0].limit | symbols[Depth - 1].limit) & pending_flag) != 0))
        put_pending(levels_ + (group * group_size + position + k * width_), symbols);
      encoder_.put(symbols);
    });
  }

  UNDULA_DEVICE void ask_for_two(int first) const {
    const int group = map_.live[lesser(first + lane_index() / 16, block_.live - 1)];
    prefetch(levels_ + (group * group_size + 4 * (lane_index() % 16)));
  }

  // False if it stops early.
  UNDULA_DEVICE bool put_run(int first_group, int cells) {
    Keys odd_keys = fetch(round_cells());
    Keys even_keys = fetch(2 * round_cells());
    Round even = look_up(fetch(0));
    UNDULA_KEEP_LOOP
    for (int first = 0; first < cells; first += 2 * round_cells()) {
      if (!screen(first, cells, even)) return false;
      if (Depth == 2) ask_for_two(first_group + first / group_size + groups_ahead);
      Round odd = look_up(odd_keys);
      odd_keys = fetch(first + 3 * round_cells());
      put(even);

      if (!screen(first + round_cells(), cells, odd)) return false;
      even = look_up(even_keys);
      even_keys = fetch(first + 4 * round_cells());
      put(odd);
    }
    return true;
  }

  UNDULA_DEVICE void put_classes(int layer) {
    UNDULA_KEEP_LOOP
    for (int first = 0; first < layer_size(block_.head); first += Depth * width_) {
      RansSymbol symbols[Depth];
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) {
        symbols[k] = idle_symbol();
        if (!is_active() || first + stream_lane(k) >= layer_size(block_.head)) continue;
        const int group = group_in_layer(block_.head, layer, first + stream_lane(k));
        symbols[k] =
            load_constant(&tables_.class_symbols[map_.class_table(block_.head, group)][map_.classes[group]]);
      }
      encoder_.put(symbols);
    }
  }

  UNDULA_DEVICE void put_plain(const uint32_t (&values)[Depth], const int (&counts)[Depth]) {
    RansSymbol symbols[Depth];
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) symbols[k] = RansSymbol::plain(values[k], counts[k]);
    encoder_.put(symbols);
  }

  // A step in which every lane is idle changes nothing, so it is left out.
  UNDULA_DEVICE void put_pending(const int32_t* step_levels, const RansSymbol (&symbols)[Depth]) {
    int32_t levels[Depth];
    int extras[Depth];
    uint32_t values[Depth];
    int counts[Depth];
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      levels[k] = (symbols[k].limit & pending_flag) != 0 ? load_constant(step_levels + k * wave_width()) : 0;
      extras[k] = magnitude(levels[k]) >= plain_tokens ? bit_length(magnitude(levels[k])) - 2 : 0;
    }
    UNDULA_KEEP_LOOP
    for (int step = divide_up(int(wave_max(greater(extras[0], extras[Depth - 1]))), step_bits) - 1; step >= 0;
         --step) {
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) {
        values[k] = magnitude(levels[k]) >> step_bits * step;
        counts[k] = bits_in_step(extras[k], step);
      }
      put_plain(values, counts);
    }
    if (!wave_any(((symbols[0].limit | symbols[Depth - 1].limit) & escaped_flag) != 0)) return;
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      values[k] = signed_token(levels[k]) + max_token;
      counts[k] = (symbols[k].limit & escaped_flag) != 0 ? escape_bits : 0;
    }
    put_plain(values, counts);
  }

  BlockMap& map_;
  const Tables& tables_;
  const Block& block_;
  int width_;  // the hardware lanes in use
  int lane_;
  const RansSymbol* level_symbols_;
  int table_pitch_;
  const int32_t* levels_;
  WaveEncoder<Depth> encoder_;
};

// Gives the stream's half words.
template <int Depth, int Cells>
UNDULA_DEVICE uint32_t encode_block(BlockMap& map, const Tables& tables, const Block& block) {
  UNDULA_KEEP_LOOP
  for (int attempt = 0;; ++attempt) {
    BlockEncoder<Depth, Cells> encoder(map, tables, block, attempt);
    if (encoder.encode()) return encoder.half_words();
  }
}

// Fills in what the head says of the groups, and starts their levels on the way into the cache.
UNDULA_DEVICE void describe(const BlockMap& map, Block& block) {
  uint32_t reached = 0;  // a bit per coordinate: a, then b, then r
  uint32_t peak = 0;
  for (int i = lane_index(); i < block.live; i += wave_width()) {
    const uint32_t group = map.live[i];
    reached |= 1U << group / 64 | 0x100U << group / 8 % 8 | 0x10000U << group % 8;
    peak = greater<uint32_t>(peak, map.classes[group]);
    if (i >= groups_ahead && 1 << block.head.lane_shift == max_lanes) continue;
    prefetch(block.levels + group * group_size);
    prefetch(block.levels + group * group_size + group_size / 2);
  }
  reached = wave_or(reached);
  block.head.last_a = bit_length(reached & 0xFF) - 1;
  block.head.last_b = bit_length(reached >> 8 & 0xFF) - 1;
  block.head.last_r = bit_length(reached >> 16) - 1;
  block.head.peak = wave_max(peak);
}

struct EncodeGroups {
  // Smaller groups would all land on the first compute units that the kernel before leaves.
  static constexpr int threads = 1024;
  struct Shared {
    BlockMap maps[threads / 32];
  };

  SampleType type;
  EncodeBatch batch;
  GroupedLevels groups;
  const Tables* tables;

  // Gives the length of the rANS stream, which follows `words` words.
  UNDULA_DEVICE uint32_t append_groups(BlockMap& map, uint32_t slot, int layers, uint32_t words,
                                       uint32_t limit, Head& head) const {
    Block block = {head,
                   map.list_live_groups(layers),
                   false,
                   groups.levels + size_t(slot) * block_samples,
                   batch.bodies + size_t(slot) * max_coded_words + words,
                   limit - lesser(words, limit)};
    head.lane_shift = block.head.lane_shift = lane_shift_for(block.live);
    if (block.live == 0) return 0;
    describe(map, block);
    block.ragged = map.find_edges(batch.grid, batch.first + slot);
    const int lanes = 1 << head.lane_shift;
    const uint32_t half_words = lanes < max_lanes    ? encode_block<1, 2>(map, *tables, block)
                                : wave_width() == 32 ? encode_block<2, 2>(map, *tables, block)
                                                     : encode_block<1, 1>(map, *tables, block);
    head = block.head;
    head.odd = half_words % 2;
    return rans_stream_words(half_words, lanes);
  }

  UNDULA_DEVICE void operator()(Shared& all) const {
    const uint32_t slot = coder_number();
    if (slot >= batch.count) return;
    BlockMap& map = all.maps[wave_uniform(wave_index())];
    const auto* classes = reinterpret_cast<const Quad<uint32_t>*>(groups.classes + slot * ans::group_count);
    const Quad<uint32_t> some = classes[lane_index() % 32];
    reinterpret_cast<Quad<uint32_t>*>(map.classes)[lane_index() % 32] = some;

    Head head = head_of(groups.blocks[slot].head);
    uint32_t words = groups.blocks[slot].words;
    const uint32_t limit = word_limit(raw_words(batch.grid, type, batch.first + slot));
    const bool any_live = (some.at[0] | some.at[1] | some.at[2] | some.at[3]) != 0;
    const int layers = divide_up(bit_length(uint32_t(ballot(any_live))), 4);
    wave_sync();
    if (words != raw_block && is_coded(head)) words += append_groups(map, slot, layers, words, limit, head);
    if (lane_index() != 0) return;
    batch.bodies[size_t(slot) * max_coded_words] = word_of(head);
    batch.sizes[slot] = words == 1       ? StagedSize{empty_entry, 0}
                        : words >= limit ? StagedSize{raw_entry, 0}
                                         : StagedSize{words, 4 * words};
  }
};

}  // namespace

void encode_groups(const Launcher& launcher, const Machine& machine, SampleType type,
                   const EncodeBatch& batch, const GroupedLevels& groups) {
  run(launcher, "coder", "a wave per block", EncodeGroups{type, batch, groups, machine.tables},
      coder_groups(machine, EncodeGroups::threads, batch.count));
}

}  // namespace undula::gpu
