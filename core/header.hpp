// Writing and checking all that precedes the records: header, shape, metadata and index.
#pragma once

#include <span>
#include <vector>

#include "core/layout.hpp"

namespace undula {

using Bytes = std::span<const std::byte>;

// What a stream says of itself.
struct Header {
  Shape shape;
  SampleType type = SampleType::f32;
  Codec codec = Codec::ans;
  int rank = 0;
  Quantization quantization = {};
  uint32_t blocks = 0;
  uint64_t payload_bytes = 0;
  uint64_t stream_bytes = 0;  // the true length: bytes after it are ignored
  Bytes metadata, index;      // these point into the stream

  uint16_t entry(uint32_t block) const {
    return uint16_t(unsigned(index[2 * size_t(block)]) | unsigned(index[2 * size_t(block) + 1]) << 8);
  }
  // In bytes from the start of the stream.
  uint64_t records_offset() const { return 4 * records_start(shape.axes, uint32_t(metadata.size()), blocks); }
};

// The header and the shape are never longer.
constexpr size_t max_lead_bytes = 4 * metadata_start(max_axes);

// The sum of the terms of `count` words at any alignment, the first of them at `position`.
uint32_t checksum_terms(const void* words, uint64_t count, uint32_t position = 0);

// Replaces `head` by the words before the records. `stream_bytes` is not read.
void write_head(const Header& header, std::vector<uint32_t>& head);

// How many bytes precede the records of a stream in `available` bytes, from its first `max_lead_bytes`.
uint64_t head_bytes(Bytes lead, uint64_t available);

// Verifies the head and that the records fit `available` bytes. Reads no record and allocates nothing.
Header read_head(Bytes head, uint64_t available);

}  // namespace undula
