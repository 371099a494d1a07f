// Byte rANS around another coder, in both directions. Around that of `octree`, it is `octree-ans`.
// Twin: reference_cpu/published/byte_rans.cpp.
//
// Reads    the masks and values of one batch of blocks, or their bodies
// Writes   their bodies, or their masks and values, in scratch; the encoder overwrites the values, and the
//          decoder passes each payload through `DecodeBatch::payloads`
// Threads  one workgroup per block; thread v builds the table entries of byte value v, and one wave codes the
//          stream
// LDS      that of the inner coder, and the rANS table; the decoder also keeps the stream's next words there
#pragma once

#include "core/packed/byte_weights.hpp"
#include "gpu/published/coder_kernel.hpp"
#include "gpu/rans.hpp"

namespace undula::gpu::coders {

struct SlotRange {
  uint32_t first, count;
  bool valid;  // whether the histogram has any weight to share the slots out by
};

// Returns the rANS slots of this thread's byte value, given its weight code.
UNDULA_DEVICE SlotRange own_slots(ScanShared<quad_threads>& scan, uint32_t code) {
  const uint32_t own = WeightSum::of(code).packed;
  const Scanned sums = workgroup_exclusive_sum_once(scan, own);
  const WeightSum all = {sums.total};
  if (!all.has_rest()) return {0, 0, false};
  const uint32_t first = WeightSum{sums.before}.first_slot(all);
  return {first, WeightSum{sums.before + own}.first_slot(all) - first, true};
}

template <class Inner>
struct ByteRansEncoder {
  static_assert(Inner::threads == byte_values);
  static constexpr int threads = Inner::threads;
  static constexpr int min_workgroups = 6;
  struct Shared {
    typename Inner::Shared inner;
    RansSymbol symbols[byte_values];
    uint32_t counts[byte_values];
    uint32_t table[weight_table_words];
    ByteRansHeader header;
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const BlockToEncode& block) {
    const StagedSize without_rans = Inner::encode(shared.inner, block);
    if (block.count == 0) return without_rans;
    // Only thread 0 knows the payload's length.
    if (thread() == 0) shared.header.payload_words = without_rans.entry;
    if (thread() < weight_table_words) shared.table[thread()] = 0;
    shared.counts[thread()] = 0;
    barrier();
    ByteRansHeader header = {shared.header.payload_words, 0};
    if (!header.is_modelled()) return without_rans;
    build_model(shared, block.body, header.payload_words);
    // The values have been coded, which frees their room.
    uint32_t* const stream = view_as<uint32_t>(block.values);
    if (own_wave() == 0) write_stream(shared, block.bytes(), header, stream);
    barrier();
    header = shared.header;
    if (header.body_words() >= header.payload_words) return without_rans;
    if (thread() == 0) block.body[0] = header.word();
    if (thread() < weight_table_words) block.body[1 + thread()] = shared.table[thread()];
    for (uint32_t i = byte_stream_start + thread(); i < header.body_words(); i += threads)
      block.body[i] = stream[i - byte_stream_start];
    return staged_size(4 * header.body_words());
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

  // Encodes the rounds from the last to the first. The symbols of four rounds are looked up together, ahead
  // of the serial chain of states. The rounds that this adds past the end are idle.
  UNDULA_DEVICE static void encode_rounds(Shared& shared, const uint8_t* payload, ByteRansHeader header,
                                          WaveEncoder<1>& encoder) {
    constexpr uint32_t ahead = 4;
    const uint32_t end = lane_index() < header.lanes() ? 4 * header.payload_words : 0;
    UNDULA_KEEP_LOOP
    for (uint32_t round = round_up(header.rounds(), ahead); round > 0; round -= ahead) {
      RansSymbol symbols[ahead][1];
      UNDULA_UNROLL
      for (uint32_t k = 0; k < ahead; ++k) {
        const uint32_t i = (round - 1 - k) * header.lanes() + lane();
        symbols[k][0] = i < end ? shared.symbols[payload[i]] : idle_symbol();
      }
      UNDULA_UNROLL
      for (const auto& symbol : symbols) encoder.encode(symbol);
      if (encoder.failed()) return;
    }
  }

  UNDULA_DEVICE static void write_stream(Shared& shared, const uint8_t* payload, ByteRansHeader header,
                                         uint32_t* stream) {
    UNDULA_KEEP_LOOP
    for (int attempt = 0;; ++attempt) {
      WaveEncoder<1> encoder(stream, header.lanes(), attempt);
      encode_rounds(shared, payload, header, encoder);
      wave_sync();
      if (encoder.failed()) continue;
      encoder.finish();
      if (lane() == 0) shared.header.half_words = encoder.half_words();
      return;
    }
  }
};

template <class Inner>
struct ByteRansDecoder {
  static_assert(Inner::threads == byte_values);
  static constexpr int threads = Inner::threads;
  static constexpr int min_workgroups = 6;
  struct Shared {
    typename Inner::Shared inner;
    RansSlot slots[slot_count];
    RansBuffer buffer;
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const BlockToDecode& block) {
    BlockToDecode inner_block = block;
    if (ByteRansHeader::is_header(block.body[0])) {
      const ByteRansHeader header = ByteRansHeader::of_word(block.body[0]);
      uint32_t* const payload = block.payloads + size_t(workgroup_index()) * max_coded_words;
      if (!header.is_modelled() || 4 * header.body_words() != block.size) return malformed;
      if (!build_slots(shared, block.body + 1)) return malformed;
      const bool failed =
          own_wave() == 0 && !read_stream(shared, block.body + byte_stream_start, header, payload);
      if (barrier_any(failed)) return malformed;
      inner_block.body = payload;
      inner_block.size = 4 * header.payload_words;
    }
    return Inner::decode(shared.inner, inner_block);
  }

 private:
  UNDULA_DEVICE static bool build_slots(Shared& shared, const uint32_t* table) {
    const SlotRange own = own_slots(shared.scan, stored_code(table, thread()));
    for (uint32_t i = 0; i < own.count; ++i)
      shared.slots[own.first + i] = RansSlot::of(thread_index(), i, own.count);
    barrier();
    return own.valid;
  }

  UNDULA_DEVICE static bool read_stream(Shared& shared, const uint32_t* stream, ByteRansHeader header,
                                        uint32_t* payload) {
    WaveDecoder<1> decoder(shared.buffer, stream, header.half_words, header.lanes());
    const uint32_t bytes = 4 * header.payload_words, end = lane_index() < header.lanes() ? bytes : 0;
    UNDULA_KEEP_LOOP
    for (uint32_t first = 0; first < bytes; first += header.lanes()) {
      const uint32_t i = first + lane();
      if (i < end) view_as<uint8_t>(payload)[i] = uint8_t(decoder.decode(0, shared.slots[decoder.slot(0)]));
      decoder.renormalize();
    }
    return decoder.finished();
  }
};

}  // namespace undula::gpu::coders
