// Writes and checks the preamble of a stream in device memory. One workgroup of 1,024 threads makes each
// call. Twin: core/header.cpp.
#pragma once

#include "gpu/dispatch.hpp"
#include "gpu/prefix_sum.hpp"

namespace undula::gpu {

UNDULA_DEVICE uint32_t header_word(const Packing& packing, const Coding& coding, uint64_t payload_bytes,
                                   int i) {
  const auto half_of = [&](uint64_t value, int first) { return uint32_t(value >> 32 * (i - first)); };
  if (i == step_word || i == step_word + 1)
    return half_of(bits_as<uint64_t>(coding.quantization.step), step_word);
  if (i == bound_word || i == bound_word + 1)
    return half_of(bits_as<uint64_t>(coding.quantization.bound), bound_word);
  if (i == payload_bytes_word || i == payload_bytes_word + 1)
    return half_of(payload_bytes, payload_bytes_word);
  if (coding.lapped && i == identity_word) return (packing.header.word(i) & ~0xFFU) | flags_format_version;
  if (coding.lapped && i == blocking_word) return packing.header.word(i) | pack_bytes(0, 0, 0, lapped_flag);
  return i == metadata_bytes_word ? packing.metadata_bytes : packing.header.word(i);
}

// The caller's metadata may lie at any alignment, so it is read byte by byte.
UNDULA_DEVICE uint32_t metadata_word(const Packing& packing, uint64_t i) {
  uint32_t word = 0;
  for (uint64_t at = 4 * i; at < min<uint64_t>(4 * i + 4, packing.metadata_bytes); ++at)
    word |= uint32_t(packing.metadata[at]) << 8 * (at % 4);
  return word;
}

// The index must already be in the stream.
UNDULA_DEVICE void write_preamble(ScanShared<block_lines>& shared, const Packing& packing, const Grid& grid,
                                  const Coding& coding, uint64_t payload_bytes) {
  const uint64_t header_words = metadata_start(packing.header.axes);
  const uint64_t words = packing.preamble_words(grid);
  uint32_t checksum = 0;
  for (uint64_t i = thread_index(); i < words; i += block_lines) {
    uint32_t word = i < header_words           ? header_word(packing, coding, payload_bytes, int(i))
                    : i < packing.index_word() ? metadata_word(packing, i - header_words)
                                               : packing.stream[i];
    if (i + 1 == words && grid.blocks % 2 == 1) word &= 0xFFFF;  // this pads an odd index with zeros
    packing.stream[i] = word;
    checksum += checksum_term(word, uint32_t(i));
  }
  checksum = workgroup_exclusive_sum_once(shared, checksum).total;
  if (thread_index() == 0) packing.stream[checksum_word] = checksum;
}

// The preamble of a stream that is expected to be one of the plan's. Nothing in it is trusted before `check`.
struct StoredPreamble {
  const uint32_t* stream;
  uint64_t available;  // in words
  uint32_t blocks;
  uint32_t last_codec;  // the largest codec number that this release knows
  HeaderWords expected;
  bool takes_lapped;

  UNDULA_DEVICE uint32_t word(uint64_t i) const { return i < available ? load_constant(stream + i) : 0; }
  UNDULA_DEVICE uint64_t words() const {
    return records_start(expected.axes, word(metadata_bytes_word), blocks);
  }

  UNDULA_DEVICE const uint16_t* index() const {
    return reinterpret_cast<const uint16_t*>(stream + index_start(expected.axes, word(metadata_bytes_word)));
  }

  UNDULA_DEVICE uint32_t flags() const { return word(blocking_word) >> 24; }

  UNDULA_DEVICE Quantization quantization() const {
    const auto number = [&](int i) { return bits_as<double>(word(i) | uint64_t(word(i + 1)) << 32); };
    return {.step = number(step_word),
            .bound = number(bound_word),
            .centre_one = int8_t(word(blocking_word) >> 8),
            .centre_rest = int8_t(word(blocking_word) >> 16)};
  }

  UNDULA_DEVICE DeviceFault check(ScanShared<block_lines>& shared, SampleType type) const {
    const uint32_t identity = word(identity_word);
    const uint32_t version = identity & 0xFF;
    // This load does not wait for the preamble's length, so a short preamble takes one trip to memory.
    const uint32_t own_word = word(thread_index());
    const bool other = differs(own_word);
    if (available > 0 && word(magic_word) != stream_magic) return not_a_stream;
    const bool complete = available >= words();
    const uint32_t sum = complete ? checksum(shared, own_word) : 0;
    if (complete ? is_later_version(identity, sum, word(checksum_word)) : version > latest_format_version)
      return later_version;
    if (available < metadata_start(expected.axes)) return short_stream;
    const bool intact = complete && sum == word(checksum_word);
    if (intact && (identity >> 16 & 0xFF) > last_codec) return later_codec;
    if (barrier_any(other)) return other_stream;
    if (!complete) return short_stream;
    const uint32_t least_version = flags() != 0 ? flags_format_version : 1;
    return intact && version >= least_version && is_valid(quantization(), type) ? no_fault : header_checksum;
  }

 private:
  // Whether this thread's word of the header, if it has one, is not that of the plan's streams. The plan
  // fixes the sample type, the codec, the blocking and the shape, but not the version, the transform or the
  // quantization.
  UNDULA_DEVICE bool differs(uint32_t own_word) const {
    const int i = thread_index();
    if (i >= int(metadata_start(expected.axes))) return false;
    const uint32_t free_flags = takes_lapped ? lapped_flag : 0;
    const uint32_t compared = i >= shape_word      ? 0xFFFFFFFF
                              : i == identity_word ? 0xFFFFFF00
                              : i == blocking_word ? pack_bytes(0xFF, 0, 0, ~free_flags)
                                                   : 0;
    return ((own_word ^ expected.word(i)) & compared) != 0;
  }

  UNDULA_DEVICE uint32_t checksum(ScanShared<block_lines>& shared, uint32_t own_word) const {
    const uint64_t end = words();
    const auto term = [&](uint64_t i, uint32_t value) {
      return i < end ? checksum_term(i != checksum_word ? value : 0, uint32_t(i)) : 0;
    };
    const auto stored_term = [&](uint64_t i) { return term(i, i < end ? load_constant(stream + i) : 0); };
    uint32_t sum = term(thread_index(), own_word);
    // Two loads at a time cover the rest of a whole batch's index in one more trip.
    for (uint64_t i = thread_index() + block_lines; i < end; i += 2 * block_lines)
      sum += stored_term(i) + stored_term(i + block_lines);
    return workgroup_exclusive_sum(shared, sum).total;
  }
};

}  // namespace undula::gpu
