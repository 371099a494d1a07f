// Decodes the classes and levels of `ans` blocks.
#include "gpu/ans/groups.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

// From this class up, most groups have a token with extra bits.
constexpr int first_long_class = 13;
// And from this one, a token with more extra bits than one step takes.
constexpr int first_wide_class = 23;

struct WaveShared {
  BlockMap map;
  RansWindow window;
};

template <int Depth>
class BlockDecoder {
 public:
  UNDULA_DEVICE BlockDecoder(WaveShared& shared, const Tables& tables, Head head, const uint32_t* words,
                             uint32_t half_words)
      : map_(shared.map),
        tables_(tables),
        head_(head),
        lanes_(pinned(1 << head.lane_shift)),
        decoder_(shared.window, words, half_words, lanes_) {}

  // False if the stream is malformed.
  UNDULA_DEVICE bool decode(bool ragged, int32_t* levels) {
    for (int layer = 0; layer <= int(head_.last_a); ++layer) take_classes(layer);
    const int live = map_.list_live_groups(int(head_.last_a) + 1);
    if (ragged) {
      take_groups<true>(live, levels);
    } else {
      take_groups<false>(live, levels);
    }
    return !wave_any(unknown_token_) && decoder_.finished();
  }

 private:
  UNDULA_DEVICE bool is_active(int k) const { return Depth == 2 || stream_lane(k) < lanes_; }

  UNDULA_DEVICE int step() const { return Depth == 2 ? group_size : lanes_; }
  UNDULA_DEVICE int last_step() const { return group_size - step(); }

  UNDULA_DEVICE void take_classes(int layer) {
    for (int first = (layer_size(head_) - 1) & -lanes_; first >= 0; first -= lanes_) {
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) {
        if (!is_active(k) || first + stream_lane(k) >= layer_size(head_)) continue;
        const int group = group_in_layer(head_, layer, first + stream_lane(k));
        map_.classes[group] = uint8_t(decoder_.take(
            k, load_constant(&tables_.class_slots[map_.class_table(head_, group)][decoder_.slot(k)])));
      }
      decoder_.refill();
    }
    wave_sync();
  }

  template <bool Ragged>
  UNDULA_DEVICE void take_groups(int live, int32_t* levels) {
    uint32_t next = map_.live[greater(live - 1, 0)];
    UNDULA_KEEP_LOOP
    for (int i = live - 1; i >= 0; --i) {
      const uint32_t entry = wave_uniform(next);
      const int group = int(entry % ans::group_count);
      const int group_class = int(entry / ans::group_count);
      const RansSlot* table = pinned(&tables_.token_slots[group_class][0]);
      next = map_.live[greater(i - 1, 0)];
      int32_t* to = pinned(levels + group * group_size + lane_index());
      if (!Ragged && group_class < first_long_class && try_group<false>(table, to)) continue;
      if (!Ragged && group_class < first_wide_class && try_group<true>(table, to)) continue;
      UNDULA_KEEP_LOOP
      for (int first = last_step(); first >= 0; first -= step())
        take_step<Ragged>(table, group, first, levels + group * group_size + first);
    }
  }

  // Takes a group with no test between its steps, as if it had no escape, and no extra bits or, with `Extra`,
  // one step of them. False, and undone, if it had more.
  template <bool Extra>
  UNDULA_DEVICE bool try_group(const RansSlot* table, int32_t* to) {
    const auto mark = decoder_.mark();
    uint32_t largest = 0;
    const bool active = is_active(0);
    UNDULA_KEEP_LOOP
    for (int first = last_step(); first >= 0; first -= step()) {
      int32_t tokens[Depth];
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) {
        const RansSlot found = load_constant(table + decoder_.slot(k));
        tokens[k] = decoder_.take(k, active ? found : RansSlot::plain(0, 0));
        largest = greater(largest, magnitude(tokens[k]));
      }
      decoder_.refill_from_window();
      if (Extra) take_one_extra_step(tokens);
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) {
        if (active) to[first + k * wave_width()] = tokens[k];
      }
    }
    const bool right = !wave_any(extra_bits(int(largest)) > (Extra ? probability_bits : 0));
    if (!right) decoder_.go_back(mark);
    decoder_.keep_window_ahead();
    return right;
  }

  UNDULA_DEVICE void take_one_extra_step(int32_t (&tokens)[Depth]) {
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      const auto token = int(magnitude(tokens[k]));
      const int count = lesser(extra_bits(token), probability_bits);
      const auto size =
          int32_t((uint32_t(count == 0 ? token : 2 + token % 2) << count) + decoder_.take_plain(k, count));
      tokens[k] = tokens[k] < 0 ? -size : size;
    }
    decoder_.refill_from_window();
  }

  template <bool Ragged>
  UNDULA_DEVICE void take_step(const RansSlot* table, int group, int first, int32_t* levels) {
    int32_t tokens[Depth] = {};
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      if (is_active(k) && (!Ragged || map_.cells_from(group, first + stream_lane(k)) > 0)) {
        tokens[k] = decoder_.take(k, load_constant(table + decoder_.slot(k)));
      }
    }
    const bool any_long = wave_any((magnitude(tokens[0]) | magnitude(tokens[Depth - 1])) >= plain_tokens);
    decoder_.refill();
    if (any_long) take_long_levels(tokens);
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      if (is_active(k)) levels[stream_lane(k)] = tokens[k];
    }
  }

  UNDULA_DEVICE void take_escapes(int32_t (&tokens)[Depth]) {
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      if (tokens[k] == escape) tokens[k] = int(decoder_.take_plain(k, escape_bits)) - max_token;
      unknown_token_ = unknown_token_ || tokens[k] > max_token;
      tokens[k] = lesser(tokens[k], max_token);
    }
    decoder_.refill();
  }

  // Turns a step's tokens into levels. Steps in which every lane is idle are left out.
  UNDULA_DEVICE void take_long_levels(int32_t (&tokens)[Depth]) {
    if (wave_any(tokens[0] == escape || tokens[Depth - 1] == escape)) take_escapes(tokens);
    uint32_t sizes[Depth];
    int extras[Depth];
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      sizes[k] = smallest_magnitude(int(magnitude(tokens[k])));
      extras[k] = extra_bits(int(magnitude(tokens[k])));
    }
    UNDULA_KEEP_LOOP
    for (int step = 0; wave_any(greater(extras[0], extras[Depth - 1]) > 10 * step); ++step) {
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k)
        sizes[k] += decoder_.take_plain(k, bits_in_step(extras[k], step)) << 10 * step;
      decoder_.refill();
    }
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) tokens[k] = tokens[k] < 0 ? -int32_t(sizes[k]) : int32_t(sizes[k]);
  }

  BlockMap& map_;
  const Tables& tables_;
  Head head_;
  int lanes_;
  WaveDecoder<Depth> decoder_;
  bool unknown_token_ = false;
};

struct DecodeGroups {
  static constexpr int threads = coder_threads;
  static constexpr int min_groups = coder_groups_per_unit;
  struct Shared {
    WaveShared waves[threads / 32];
  };

  Target target;
  const uint32_t* coded;
  GroupedLevels groups;
  const Tables* tables;

  UNDULA_DEVICE bool decode(WaveShared& shared, uint32_t slot, const uint32_t* body, uint32_t length) const {
    const Parts parts = find_parts(body, length, sample_bytes(target.window.type) / 4);
    const Head head = head_of(body[0]);
    if (!parts.sound || head.lane_shift == no_lanes) return parts.sound;
    const bool ragged = shared.map.find_edges(target.batch.grid, target.batch.first + slot);
    const uint32_t* words = body + parts.rans_start;
    int32_t* levels = groups.levels + size_t(slot) * block_samples;
    if (1 << head.lane_shift > wave_width()) {
      return BlockDecoder<2>(shared, *tables, head, words, parts.half_words).decode(ragged, levels);
    }
    return BlockDecoder<1>(shared, *tables, head, words, parts.half_words).decode(ragged, levels);
  }

  // Brings the tables of the common classes into the compute unit's cache, all at once; a step that missed it
  // would wait several times its own length. Never gives 0, but the compiler cannot know that and drop the
  // loads.
  UNDULA_DEVICE uint32_t warm_tables() const {
    uint32_t entries = 0;
    UNDULA_UNROLL
    for (int table = 3; table < 22; ++table) {
      entries |= load_constant(&tables->token_slots[table][thread_index() * (slot_count / threads)]).packed;
    }
    return entries;
  }

  UNDULA_DEVICE void operator()(Shared& all) const {
    const uint32_t count = target.control->coded_count;
    if (first_coder() >= count) return;
    const int wave = wave_uniform(wave_index());
    const uint32_t slot = coded[lesser(first_coder() + wave, count - 1)];
    if (wave_or(warm_tables()) == 0 || first_coder() + wave >= count) return;
    const StoredBody stored = target.batch.bodies[slot];
    const uint32_t* body = target.batch.stream + stored.start;
    WaveShared& shared = all.waves[wave];
    auto* classes = reinterpret_cast<Quad<uint32_t>*>(shared.map.classes);
    if (lane_index() < 32) classes[lane_index()] = {};
    wave_sync();
    const bool sound = decode(shared, slot, body, stored.words);
    if (lane_index() < 32) {
      auto* out = reinterpret_cast<Quad<uint32_t>*>(groups.classes + slot * ans::group_count);
      // Choosing between two quads instead would put one in scratch memory on AMD.
      if (!sound) classes[lane_index()] = {};
      out[lane_index()] = classes[lane_index()];
    }
    if (lane_index() != 0) return;
    groups.blocks[slot] = {sound ? body[0] : 0, 0};
    if (!sound) atomic_max(target.batch.fault, malformed_block);
    if (sound && head_of(body[0]).lists != 0) atomic_or(&target.control->has_lists, 1);
  }
};

}  // namespace

void decode_groups(const Launcher& launcher, const Machine& machine, const Target& target,
                   const uint32_t* coded, const GroupedLevels& groups) {
  run(launcher, "coder", "a wave per block", DecodeGroups{target, coded, groups, machine.tables},
      coder_groups(machine, target.batch.count));
}

}  // namespace undula::gpu
