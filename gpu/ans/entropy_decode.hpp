// One wave decodes the rANS stream of one `ans` block. Twin: reference_cpu/ans/entropy.cpp.
//
// A test for pending lanes after every round would lengthen the serial chain. So a group is first decoded on
// a speculative path that has no such test. If a lane turns out to have been pending, the wave rolls back and
// takes the group again on the slow path. Groups for which that is likely, and those with absent cells, go
// there at once.
#pragma once

#include "gpu/ans/contexts.hpp"
#include "gpu/rans.hpp"
#include "gpu/sm_90/lds_tables.hpp"

namespace undula::gpu {

template <bool Flat>
struct DecoderShared {
  ContextModel<Flat> model;
  RansBuffer buffer;
};

template <bool Flat, int Depth, int LdsTables>
class BlockDecoder {
 public:
  using Model = ContextModel<Flat>;

  UNDULA_DEVICE BlockDecoder(DecoderShared<Flat>& shared, const ans::Tables& tables,
                             const TokenTables<LdsTables>& token_tables, ans::BlockHeader header,
                             const uint32_t* words, uint32_t half_words)
      : model_(shared.model),
        tables_(tables),
        token_tables_(token_tables),
        header_(header),
        lanes_(1 << header.log_lanes),
        decoder_(shared.buffer, words, half_words, lanes_) {}

  // Leaves the contexts in the model, and the levels in `levels`. Returns false if the stream is malformed.
  UNDULA_DEVICE bool decode(bool partial, int tiles, int32_t* levels) {
    const int last_section = ans::Grouping{Flat}.last_section(header_);
    for (int section = 0; section <= last_section; ++section) {
      const ans::BlockHeader box = ans::Grouping{Flat}.section_header(header_, section, tiles);
      for (int layer = 0; layer <= int(box.last_a); ++layer) decode_contexts(box, 8 * section + layer);
    }
    const int significant = model_.list_significant_groups(8 * last_section + int(header_.last_a) + 1);
    UNDULA_KEEP_LOOP
    for (int end = significant; end > 0; end -= Model::run_length) {
      const int first = max(end - Model::run_length, 0);
      model_.prepare_run(first, end, partial, [&](ans::CellContexts cells) {
        return ans::first_table(header_) + largest_context(cells) >= first_wide_table ? wide_group : 0;
      });
      decode_run(end - first, opaque(levels + lane_index()));
    }
    return !wave_any(unknown_token_) && decoder_.finished();
  }

 private:
  // A group that reaches this table mostly has a pending lane. It gets the flag `wide_group`, so the
  // speculative path only ever needs the tables below. All tables of the polynomials lie above it, so that
  // path takes a cell's context as its table, without adding `ans::first_table`.
  static constexpr int first_wide_table = 23;
  static constexpr uint32_t wide_group = 2 * partial_group;
  static_assert(LdsTables == 0 || LdsTables >= first_wide_table);

  // A cell's context is linear in its coordinates, so the largest is at one of the group's eight corners.
  UNDULA_DEVICE static int largest_context(ans::CellContexts cells) {
    int largest = 0;
    UNDULA_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const int position = ans::position_of(3 * (corner >> 2), 3 * (corner >> 1 & 1), 3 * (corner & 1));
      largest = max(largest, cells.unclamped(cells.fields_of(position)));
    }
    return largest;
  }

  // Whether the stream has this thread's lane number k.
  UNDULA_DEVICE bool is_active(int k) const { return Depth == 2 || stream_lane(k) < lanes_; }

  UNDULA_DEVICE void decode_contexts(ans::BlockHeader box, int layer) {
    const int size = ans::layer_size(box);
    for (int first = (size - 1) & -lanes_; first >= 0; first -= lanes_) {
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k) {
        if (!is_active(k) || first + stream_lane(k) >= size) continue;
        const int group = ans::group_in_layer(box, layer, first + stream_lane(k));
        const RansSlot* table = tables_.context_slots[model_.context_table(header_, group)];
        model_.contexts[group] = uint8_t(decoder_.decode(k, load_constant(table + decoder_.slot(k))));
      }
      decoder_.renormalize();
    }
    wave_sync();
  }

  // Returns a bit for each group of the run that needs the slow path, with the last group in the top bit.
  UNDULA_DEVICE uint64_t slow_groups(int count) const {
    uint64_t slow = 0;
    for (int first = 0; first < count; first += wave_width()) {
      const int i = min(first + lane_index(), count - 1);
      slow |= uint64_t(ballot((model_.run[i].origin & (partial_group | wide_group)) != 0)) << first;
    }
    return slow << (64 - count);
  }

  // `levels` points to this lane's cell of group 0.
  UNDULA_DEVICE void decode_run(int count, int32_t* levels) {
    uint64_t slow = slow_groups(count);
    UNDULA_KEEP_LOOP
    for (int i = count - 1; i >= 0; --i, slow <<= 1) {
      const ans::CellContexts cells = model_.run[i];
      int32_t* to = opaque(levels + group_number(cells) * Model::group_size);
      const auto checkpoint = decoder_.checkpoint();
      const bool again = slow >> 63 != 0 || speculate_group(cells, to);
      // One vote covers both of the rare cases.
      if (!wave_any(again || decoder_.buffer_is_low())) continue;
      if (wave_any(again)) {
        decoder_.roll_back(checkpoint);
        UNDULA_KEEP_LOOP
        for (int first = Model::group_size - lanes_; first >= 0; first -= lanes_)
          decode_round(cells, first, to);
      }
      decoder_.reload_if_low();
    }
  }

  // Decodes a group as if no lane were pending. Returns true in a lane that was.
  UNDULA_DEVICE bool speculate_group(ans::CellContexts cells, int32_t* to) {
    uint32_t entries = 0;
    if (Depth == 2 || (wave_width() >= Model::group_size && lanes_ == Model::group_size)) {
      entries = speculate_round(cells, cells.fields_of(lane_index() & (Model::group_size - 1)), to);
      entries = is_active(0) ? entries : 0;
    } else {
      const int width = min(wave_width(), Model::group_size);
      UNDULA_UNROLL
      for (int first = Model::group_size - width; first >= 0; first -= width)
        entries |= speculate_turns(cells, first, width, to);
    }
    return (entries & ans::TokenSlot::pending) != 0;
  }

  // Returns the OR of the table entries that this thread met.
  UNDULA_DEVICE uint32_t speculate_round(ans::CellContexts cells, uint32_t fields, int32_t* to) {
    uint32_t entries = 0;
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      const int table = max(cells.unclamped(fields + cells.fields_of(32 * k)), 0);
      const ans::TokenSlot entry = token_tables_.low_entry(tables_, table, decoder_.slot(k));
      const int32_t level = entry.decode(decoder_.state(k));
      if (is_active(k)) to[32 * k] = level;
      entries |= entry.packed;
    }
    decoder_.renormalize_from_buffer();
    return entries;
  }

  // The same for the `width` cells from `first` on, in a stream of fewer lanes. Each hardware lane finds the
  // table of one cell and stores its level, and the states pass from one run of lanes to the next. They end
  // where they began.
  UNDULA_DEVICE uint32_t speculate_turns(ans::CellContexts cells, int first, int width, int32_t* to) {
    const int table = max(cells.unclamped(cells.fields_of(first + (lane_index() & (width - 1)))), 0);
    ans::TokenSlot entry = {0};
    uint32_t own_state = 0;
    int holder = lane_index() & (lanes_ - 1);
    int turn = width - lanes_;
    UNDULA_KEEP_LOOP
    do {
      decoder_.take_state_from(holder);
      holder = turn | (lane_index() & (lanes_ - 1));
      const bool has_turn = holder == lane_index();
      if (has_turn) entry = token_tables_.low_entry(tables_, table, decoder_.slot(0));
      own_state = has_turn ? decoder_.state(0) : own_state;
      entry.decode(decoder_.state(0));
      decoder_.renormalize_in_turn(has_turn);
    } while ((turn -= lanes_) >= 0);
    if (lane_index() < width) to[first] = entry.decode(own_state);
    return entry.packed;
  }

  // This is the slow path, for the round of tokens that starts at position `first`.
  UNDULA_DEVICE void decode_round(ans::CellContexts cells, int first, int32_t* to) {
    int32_t values[Depth] = {};
    bool pending[Depth] = {};
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      const int position = (first + stream_lane(k)) & (Model::group_size - 1);
      if ((cells.origin & partial_group) != 0 && model_.cells_from(group_number(cells), position) <= 0)
        continue;
      const ans::TokenSlot entry =
          token_tables_.entry(tables_, ans::first_table(header_) + cells.at(position), decoder_.slot(k));
      values[k] = entry.decode(decoder_.state(k));
      pending[k] = is_active(k) && (entry.packed & ans::TokenSlot::pending) != 0;
    }
    const bool any_pending = wave_any(pending[0] || pending[Depth - 1]);
    decoder_.renormalize_from_buffer();
    if (any_pending) decode_pending(pending, values);
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      if (is_active(k)) to[first + k * wave_width()] = values[k];
    }
  }

  UNDULA_DEVICE void decode_escapes(int32_t (&tokens)[Depth]) {
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      if (tokens[k] == ans::escape)
        tokens[k] = int(decoder_.decode_bypass(k, ans::escape_bits)) - ans::max_token;
      unknown_token_ = unknown_token_ || tokens[k] > ans::max_token;
      tokens[k] = min(tokens[k], ans::max_token);
    }
    decoder_.renormalize_from_buffer();
  }

  // Turns the tokens and escapes of the pending lanes into levels. A round in which every lane is idle
  // changes nothing, so it is left out.
  UNDULA_DEVICE void decode_pending(const bool (&pending)[Depth], int32_t (&values)[Depth]) {
    int32_t tokens[Depth];
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) tokens[k] = pending[k] ? values[k] : 0;
    if (wave_any(tokens[0] == ans::escape || tokens[Depth - 1] == ans::escape)) decode_escapes(tokens);
    uint32_t magnitudes[Depth];
    int extras[Depth];
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      magnitudes[k] = ans::smallest_magnitude(int(abs(tokens[k])));
      extras[k] = ans::extra_bits(int(abs(tokens[k])));
    }
    UNDULA_KEEP_LOOP
    for (int round = 0; wave_any(max(extras[0], extras[Depth - 1]) > max_bypass_bits * round); ++round) {
      UNDULA_UNROLL
      for (int k = 0; k < Depth; ++k)
        magnitudes[k] += decoder_.decode_bypass(k, ans::bits_in_round(extras[k], round))
                         << max_bypass_bits * round;
      decoder_.renormalize_from_buffer();
    }
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      if (pending[k]) values[k] = tokens[k] < 0 ? -int32_t(magnitudes[k]) : int32_t(magnitudes[k]);
    }
  }

  Model& model_;
  const ans::Tables& tables_;
  const TokenTables<LdsTables>& token_tables_;
  ans::BlockHeader header_;
  int lanes_;
  WaveDecoder<Depth> decoder_;
  bool unknown_token_ = false;
};

}  // namespace undula::gpu
