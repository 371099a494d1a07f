// `octree-ans`. Thread v builds the table entries of byte value v, and one wave codes the stream.
#pragma once

#include "core/published/byte_model.hpp"
#include "gpu/published/octree.hpp"
#include "gpu/rans.hpp"

namespace undula::gpu::coders {

static_assert(quad_threads == byte_values);

struct SlotRange {
  uint32_t first, count;
  bool valid;  // the table fills the slots
};

UNDULA_DEVICE SlotRange own_slots(ScanShared<quad_threads>& scan, uint32_t code) {
  const uint32_t own = WeightSum::of(code).packed;
  const Scanned sums = workgroup_exclusive_sum_once(scan, own);
  const WeightSum all = {sums.total};
  if (!all.fills_slots()) return {0, 0, false};
  const uint32_t first = WeightSum{sums.before}.slots(all);
  return {first, WeightSum{sums.before + own}.slots(all) - first, true};
}

struct OctreeAnsEncoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 6;
  struct Shared {
    OctreeEncoder::Shared octree;
    RansSymbol symbols[byte_values];
    uint32_t counts[byte_values];
    uint32_t table[weight_table_words];
    ByteStream layout;
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const EncodeSlot& slot) {
    const StagedSize plain = OctreeEncoder::encode(shared.octree, slot);
    if (slot.count == 0) return plain;
    if (thread() == 0) shared.layout.payload_words = plain.entry;
    if (thread() < weight_table_words) shared.table[thread()] = 0;
    shared.counts[thread()] = 0;
    barrier();
    ByteStream layout = {shared.layout.payload_words, 0};
    if (!layout.is_modelled()) return plain;
    build_model(shared, slot.body, layout.payload_words);
    // The values have been coded, which frees their room.
    uint32_t* const stream = view_as<uint32_t>(slot.values);
    if (own_wave() == 0) write_stream(shared, slot.bytes(), layout, stream);
    barrier();
    layout = shared.layout;
    if (layout.body_words() >= layout.payload_words) return plain;
    if (thread() == 0) slot.body[0] = layout.head();
    if (thread() < weight_table_words) slot.body[1 + thread()] = shared.table[thread()];
    for (uint32_t i = byte_stream_start + thread(); i < layout.body_words(); i += threads)
      slot.body[i] = stream[i - byte_stream_start];
    return size_of(4 * layout.body_words());
  }

 private:
  UNDULA_DEVICE static void build_model(Shared& shared, const uint32_t* payload, uint32_t words) {
    for_each_index<threads>(
        words, [&](uint32_t i) { return int32_t(payload[i]); },
        [&](uint32_t, int32_t word) {
          UNDULA_UNROLL
          for (uint32_t shift = 0; shift < 32; shift += 8)
            atomic_add(&shared.counts[word >> shift & 0xFF], 1U);
        });
    barrier();
    const uint32_t code = weight_code(shared.counts[thread()], 4 * words);
    atomic_or(&shared.table[thread() / 8], code << 4 * (thread() % 8));
    const SlotRange slots = own_slots(shared.scan, code);
    if (code != 0) shared.symbols[thread()] = RansSymbol::of(slots.first, slots.count);
    barrier();
  }

  // The symbols of several steps are looked up ahead of the chain of states. Idle steps change nothing.
  UNDULA_DEVICE static void put_steps(Shared& shared, const uint8_t* payload, ByteStream layout,
                                      WaveEncoder<1>& encoder) {
    constexpr uint32_t ahead = 4;
    const uint32_t end = lane_index() < layout.lanes() ? 4 * layout.payload_words : 0;
    UNDULA_KEEP_LOOP
    for (uint32_t step = round_up(layout.steps(), ahead); step > 0; step -= ahead) {
      RansSymbol symbols[ahead][1];
      UNDULA_UNROLL
      for (uint32_t k = 0; k < ahead; ++k) {
        const uint32_t i = (step - 1 - k) * layout.lanes() + lane();
        symbols[k][0] = i < end ? shared.symbols[payload[i]] : idle_symbol();
      }
      UNDULA_UNROLL
      for (const auto& symbol : symbols) encoder.encode(symbol);
      if (encoder.failed()) return;
    }
  }

  UNDULA_DEVICE static void write_stream(Shared& shared, const uint8_t* payload, ByteStream layout,
                                         uint32_t* stream) {
    UNDULA_KEEP_LOOP
    for (int attempt = 0;; ++attempt) {
      WaveEncoder<1> encoder(stream, layout.lanes(), attempt);
      put_steps(shared, payload, layout, encoder);
      wave_sync();
      if (encoder.failed()) continue;
      encoder.finish();
      if (lane() == 0) shared.layout.half_words = encoder.half_words();
      return;
    }
  }
};

struct OctreeAnsDecoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 6;
  struct Shared {
    OctreeDecoder::Shared octree;
    RansSlot slots[slot_count];
    RansBuffer window;
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const DecodeSlot& slot) {
    DecodeSlot plain = slot;
    if (ByteStream::starts_with(slot.body[0])) {
      const ByteStream layout = ByteStream::of_head(slot.body[0]);
      uint32_t* const payload = slot.payloads + size_t(workgroup_index()) * max_coded_words;
      if (!layout.is_modelled() || 4 * layout.body_words() != slot.size) return malformed;
      if (!build_slots(shared, slot.body + 1)) return malformed;
      const bool failed =
          own_wave() == 0 && !read_stream(shared, slot.body + byte_stream_start, layout, payload);
      if (barrier_any(failed)) return malformed;
      plain.body = payload;
      plain.size = 4 * layout.payload_words;
    }
    return OctreeDecoder::decode(shared.octree, plain);
  }

 private:
  UNDULA_DEVICE static bool build_slots(Shared& shared, const uint32_t* table) {
    const SlotRange own = own_slots(shared.scan, stored_code(table, thread()));
    for (uint32_t i = 0; i < own.count; ++i)
      shared.slots[own.first + i] = RansSlot::of(thread_index(), i, own.count);
    barrier();
    return own.valid;
  }

  UNDULA_DEVICE static bool read_stream(Shared& shared, const uint32_t* stream, ByteStream layout,
                                        uint32_t* payload) {
    WaveDecoder<1> decoder(shared.window, stream, layout.half_words, layout.lanes());
    const uint32_t bytes = 4 * layout.payload_words, end = lane_index() < layout.lanes() ? bytes : 0;
    UNDULA_KEEP_LOOP
    for (uint32_t first = 0; first < bytes; first += layout.lanes()) {
      const uint32_t i = first + lane();
      if (i < end) view_as<uint8_t>(payload)[i] = uint8_t(decoder.decode(0, shared.slots[decoder.slot(0)]));
      decoder.renormalize();
    }
    return decoder.finished();
  }
};

}  // namespace undula::gpu::coders
