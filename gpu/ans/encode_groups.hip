// Codes the classes and levels of `ans` blocks. All lanes of a wave look symbols up, a few groups at a time,
// so that the chain of steps, which few lanes may work on, only reads them from LDS.
#include "core/ans/choices.hpp"
#include "gpu/ans/groups.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

constexpr int chunk_groups = 4;
constexpr int chunk_symbols = chunk_groups * group_size;

struct WaveShared {
  BlockMap map;
  alignas(16) RansSymbol symbols[chunk_symbols + 1];  // the last is idle, for the states without a lane
  alignas(16) uint32_t extras[chunk_symbols + 1];     // RansSymbol::packed of the first step of extra bits
};

struct Block {
  Head head;
  int live;
  bool ragged;
  const int32_t* levels;
  uint32_t* words;  // of the rANS stream
  uint32_t room;    // the stream must be shorter
};

// What a group needs besides its tokens, as a bit for each group of a chunk.
constexpr uint32_t needs_extra_step = 1;
constexpr uint32_t needs_all_steps = 1 << chunk_groups;

// A lane's share of a chunk's levels: two quads in a wave of 32, and one in a wave of 64.
struct Fetched {
  Quad<int32_t> quads[2];
};

template <int Depth>
class BlockEncoder {
 public:
  UNDULA_DEVICE BlockEncoder(WaveShared& shared, const Tables& tables, const Block& block, int attempt)
      : shared_(shared),
        tables_(tables),
        block_(block),
        lanes_(pinned(1 << block.head.lane_shift)),
        encoder_(block.words, lanes_, attempt) {}

  // False if it has to start over. It stops early once the stream has outgrown its room.
  UNDULA_DEVICE bool encode() {
    Fetched fetched = fetch(0);
    for (int first = 0; first < block_.live; first += chunk_groups) {
      const uint32_t needs = look_up(first, fetched);
      fetched = fetch(first + chunk_groups);
      put_groups(first, needs);
      if (encoder_.failed()) return false;
      if (encoder_.half_words() / 2 >= block_.room) return true;
    }
    for (int layer = int(block_.head.last_a); layer >= 0; --layer) {
      look_up_classes(layer);
      wave_sync();
      put_steps(0, layer_size(block_.head), nullptr);
      wave_sync();
    }
    encoder_.finish();
    return !encoder_.failed();
  }

  UNDULA_DEVICE uint32_t half_words() const { return encoder_.half_words(); }

 private:
  // Calls visit(k, quad, entry of `live`) for this lane's quads of the chunk from live group `first` on.
  template <class Visit>
  UNDULA_DEVICE void for_each_quad(int first, Visit visit) const {
    UNDULA_UNROLL
    for (int k = 0; k < 2; ++k) {
      const int quad = stream_lane(k);
      if (quad < chunk_symbols / 4 && first + quad / 16 < block_.live)
        visit(k, quad, shared_.map.live[first + quad / 16]);
    }
  }

  UNDULA_DEVICE Fetched fetch(int first) const {
    Fetched fetched = {};
    for_each_quad(first, [&](int k, int quad, uint32_t entry) {
      const auto* levels = reinterpret_cast<const Quad<int32_t>*>(block_.levels);
      fetched.quads[k] = load_constant(levels + 16 * (entry % ans::group_count) + quad % 16);
    });
    return fetched;
  }

  // Gives what the chunk's groups need.
  UNDULA_DEVICE uint32_t look_up(int first, const Fetched& fetched) {
    uint32_t needs = 0;
    for_each_quad(first, [&](int k, int quad, uint32_t entry) {
      Quad<int32_t> tokens = fetched.quads[k];
      Quad<uint32_t> extras = {
          {idle_symbol().packed, idle_symbol().packed, idle_symbol().packed, idle_symbol().packed}};
      const uint32_t sizes = magnitude(tokens.at[0]) | magnitude(tokens.at[1]) | magnitude(tokens.at[2]) |
                             magnitude(tokens.at[3]);
      if (sizes >= plain_tokens) {
        needs |= (sizes >> (probability_bits + 2) != 0 ? needs_all_steps : needs_extra_step) << quad / 16;
        UNDULA_UNROLL
        for (int r = 0; r < 4; ++r) {
          const uint32_t size = magnitude(tokens.at[r]);
          extras.at[r] = RansSymbol::plain(size, bits_in_step(extra_bits(token_of(size)), 0)).packed;
          tokens.at[r] = signed_token(tokens.at[r]);
        }
      }
      const RansSymbol* table = pinned(tables_.token_symbols[entry / ans::group_count] + max_token);
      Quad<RansSymbol> symbols;
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) symbols.at[r] = load_constant(table + tokens.at[r]);
      const uint32_t flags =
          symbols.at[0].packed | symbols.at[1].packed | symbols.at[2].packed | symbols.at[3].packed;
      needs |= (flags & escaped_flag) != 0 ? needs_all_steps << quad / 16 : 0;
      reinterpret_cast<Quad<RansSymbol>*>(shared_.symbols)[quad] = symbols;
      reinterpret_cast<Quad<uint32_t>*>(shared_.extras)[quad] = extras;
      if (!block_.ragged) return;
      const int cells = shared_.map.cells_from(int(entry % ans::group_count), 4 * (quad % 16));
      for (int r = greater(cells, 0); r < 4; ++r) shared_.symbols[4 * quad + r] = idle_symbol();
    });
    return wave_or(needs);
  }

  UNDULA_DEVICE void look_up_classes(int layer) {
    for (int i = lane_index(); i < max_lanes; i += wave_width()) {
      shared_.symbols[i] = idle_symbol();
      if (i >= layer_size(block_.head)) continue;
      const int group = group_in_layer(block_.head, layer, i);
      shared_.symbols[i] = load_constant(
          &tables_.class_symbols[shared_.map.class_table(block_.head, group)][shared_.map.classes[group]]);
    }
  }

  UNDULA_DEVICE bool is_active(int k) const { return Depth == 2 || stream_lane(k) < lanes_; }

  UNDULA_DEVICE void read_step(int first, RansSymbol (&symbols)[Depth]) const {
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k)
      symbols[k] = shared_.symbols[is_active(k) ? first + stream_lane(k) : chunk_symbols];
  }

  UNDULA_DEVICE void put_groups(int first, uint32_t needs) {
    wave_sync();
    UNDULA_KEEP_LOOP
    for (int i = 0; i < lesser(block_.live - first, chunk_groups); ++i, needs >>= 1) {
      if ((needs & needs_all_steps) != 0) {
        const int group = shared_.map.live[first + i] % ans::group_count;
        put_steps(i * group_size, group_size, block_.levels + group * group_size);
      } else if ((needs & needs_extra_step) != 0 || encoder_.half_words() == 0) {
        put_with_extra_steps(i * group_size);
      } else {
        put_short_group(i * group_size);
      }
    }
    wave_sync();
  }

  // The common case, with no test between its steps; two at a time, so that their instructions overlap.
  UNDULA_DEVICE void put_short_group(int first) {
    RansSymbol symbols[2][Depth];
    if (Depth == 2 || lanes_ == group_size) {
      read_step(first, symbols[0]);
      return encoder_.template put<false>(symbols[0]);
    }
    const RansSymbol* next = &shared_.symbols[is_active(0) ? first + lane_index() : chunk_symbols];
    const int stride = pinned(is_active(0) ? lanes_ : 0);
    UNDULA_KEEP_LOOP
    for (int left = group_size; left > 0; left -= 2 * lanes_, next += 2 * stride) {
      symbols[0][0] = next[0];
      symbols[1][0] = next[stride];
      encoder_.template put<false>(symbols[0]);
      encoder_.template put<false>(symbols[1]);
    }
  }

  UNDULA_DEVICE void put_with_extra_steps(int begin) {
    UNDULA_KEEP_LOOP
    for (int first = begin; first < begin + group_size; first += lanes_) {
      RansSymbol symbols[Depth];
      RansSymbol extras[Depth];
      read_step(first, symbols);
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) {
        extras[k] = {idle_symbol().multiplier,
                     shared_.extras[is_active(k) ? first + stream_lane(k) : chunk_symbols]};
      }
      encoder_.put(extras);
      encoder_.put(symbols);
    }
  }

  // Any run of symbols. Those of classes have no flags, and need no `levels`.
  UNDULA_DEVICE void put_steps(int begin, int count, const int32_t* levels) {
    UNDULA_KEEP_LOOP
    for (int first = 0; first < count; first += lanes_) {
      RansSymbol symbols[Depth];
      read_step(begin + first, symbols);
      const uint32_t flags = symbols[0].packed | symbols[Depth - 1].packed;
      if (levels != nullptr && wave_any((flags & (escaped_flag | extra_flag)) != 0))
        put_plain_bits(levels + first, symbols);
      encoder_.put(symbols);
    }
  }

  // A step in which every lane is idle changes nothing, so it is left out.
  UNDULA_DEVICE void put_plain(const uint32_t (&values)[Depth], const int (&counts)[Depth]) {
    if (!wave_any((counts[0] | counts[Depth - 1]) != 0)) return;
    RansSymbol symbols[Depth];
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) symbols[k] = RansSymbol::plain(values[k], counts[k]);
    encoder_.put(symbols);
  }

  UNDULA_DEVICE void put_plain_bits(const int32_t* step_levels, const RansSymbol (&symbols)[Depth]) {
    int32_t levels[Depth];
    int extras[Depth];
    uint32_t values[Depth];
    int counts[Depth];
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      levels[k] = is_active(k) ? load_constant(step_levels + stream_lane(k)) : 0;
      extras[k] = (symbols[k].packed & extra_flag) != 0 ? bit_length(magnitude(levels[k])) - 2 : 0;
    }
    UNDULA_KEEP_LOOP
    for (int step = wave_any(greater(extras[0], extras[Depth - 1]) > 10) ? extra_steps - 1 : 0; step >= 0;
         --step) {
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) {
        values[k] = magnitude(levels[k]) >> 10 * step;
        counts[k] = bits_in_step(extras[k], step);
      }
      put_plain(values, counts);
    }
    if (!wave_any(((symbols[0].packed | symbols[Depth - 1].packed) & escaped_flag) != 0)) return;
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      values[k] = signed_token(levels[k]) + max_token;
      counts[k] = (symbols[k].packed & escaped_flag) != 0 ? escape_bits : 0;
    }
    put_plain(values, counts);
  }

  WaveShared& shared_;
  const Tables& tables_;
  const Block& block_;
  int lanes_;
  WaveEncoder<Depth> encoder_;
};

// Gives the stream's half words.
template <int Depth>
UNDULA_DEVICE uint32_t encode_block(WaveShared& shared, const Tables& tables, const Block& block) {
  UNDULA_KEEP_LOOP
  for (int attempt = 0;; ++attempt) {
    BlockEncoder<Depth> encoder(shared, tables, block, attempt);
    if (encoder.encode()) return encoder.half_words();
  }
}

// Fills in what the head says of the groups, and starts their levels on the way into the cache.
UNDULA_DEVICE void describe(const BlockMap& map, Block& block) {
  uint32_t reached = 0;  // a bit per coordinate: a, then b, then r
  uint32_t peak = 0;
  for (int i = lane_index(); i < block.live; i += wave_width()) {
    const uint32_t group = map.live[i] % ans::group_count;
    reached |= 1U << group / 64 | 0x100U << group / 8 % 8 | 0x10000U << group % 8;
    peak = greater<uint32_t>(peak, map.live[i] / ans::group_count);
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
  static constexpr int threads = coder_threads;
  static constexpr int min_groups = coder_groups_per_unit;
  struct Shared {
    WaveShared waves[threads / 32];
  };

  SampleType type;
  EncodeBatch batch;
  GroupedLevels groups;
  const Tables* tables;

  // Gives the length of the rANS stream, which follows `words` words.
  UNDULA_DEVICE uint32_t append_groups(WaveShared& shared, uint32_t slot, uint32_t words, uint32_t limit,
                                       Head& head) const {
    Block block = {head,
                   shared.map.list_live_groups(8),
                   false,
                   groups.levels + size_t(slot) * block_samples,
                   batch.bodies + size_t(slot) * max_coded_words + words,
                   limit - lesser(words, limit)};
    head.lane_shift = block.head.lane_shift = lane_shift_for(block.live);
    if (block.live == 0) return 0;
    describe(shared.map, block);
    block.ragged = shared.map.find_edges(batch.grid, batch.first + slot);
    const int lanes = 1 << head.lane_shift;
    const uint32_t half_words = lanes > wave_width() ? encode_block<2>(shared, *tables, block)
                                                     : encode_block<1>(shared, *tables, block);
    head = block.head;
    head.odd = half_words % 2;
    return rans_stream_words(half_words, lanes);
  }

  UNDULA_DEVICE void operator()(Shared& all) const {
    const int wave = wave_uniform(wave_index());
    const uint32_t slot = first_coder() + wave;
    if (slot >= batch.count) return;
    WaveShared& shared = all.waves[wave];
    const auto* classes = reinterpret_cast<const Quad<uint32_t>*>(groups.classes + slot * ans::group_count);
    if (lane_index() < 32)
      reinterpret_cast<Quad<uint32_t>*>(shared.map.classes)[lane_index()] = classes[lane_index()];
    if (lane_index() == 0)
      shared.extras[chunk_symbols] = (shared.symbols[chunk_symbols] = idle_symbol()).packed;
    Head head = head_of(groups.blocks[slot].head);
    uint32_t words = groups.blocks[slot].words;
    const uint32_t limit = word_limit(raw_words(batch.grid, type, batch.first + slot));
    wave_sync();
    if (words != raw_block && head.kind == coded_kind)
      words += append_groups(shared, slot, words, limit, head);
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
      coder_groups(machine, batch.count));
}

}  // namespace undula::gpu
