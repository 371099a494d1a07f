// Writes and checks the preamble of a stream, which is all that precedes the records: the header with the
// shape, the metadata and the index.
#pragma once

#include <span>
#include <vector>

#include "core/layout.hpp"

namespace undula {

using Bytes = std::span<const std::byte>;

// In the second byte of a restoration, this bit says that it ends with a mask.
constexpr uint8_t restoration_mask_part = 4;

// What a stream says of itself.
struct Header {
  uint8_t version = 1;  // of the format
  Shape shape = {};
  SampleType type = SampleType::f32;
  Codec codec = Codec::ans;
  int rank = 0;
  bool components = false, lapped = false;
  Quantization quantization = {};
  uint32_t blocks = 0;
  uint64_t payload_bytes = 0;
  uint64_t stream_bytes = 0;        // the true length; bytes after it are ignored
  Bytes metadata = {}, index = {};  // these point into the stream
  Bytes restoration = {};           // see api/restoration.hpp; it is stored at the start of the metadata

  uint8_t flags() const {
    return (lapped ? lapped_flag : 0) | (components ? components_flag : 0) |
           (restoration.empty() ? 0 : restoration_flag);
  }
  Blocking blocking() const { return {rank, components}; }
  uint16_t entry(uint32_t block) const {
    return uint16_t(unsigned(index[2 * size_t(block)]) | unsigned(index[2 * size_t(block) + 1]) << 8);
  }
  // Counts bytes from the start of the stream.
  uint64_t records_offset() const {
    return 4 * records_start(shape.axes, uint32_t(restoration.size() + metadata.size()), blocks);
  }
};

// No header is longer than this, with its shape.
constexpr size_t max_header_bytes = 4 * metadata_start(max_axes);

// The header that an encoder writes, apart from its metadata, index and sizes. It carries the lowest format
// version that can hold the stream, so that earlier releases read all that they can.
Header header_for(const Shape& shape, const Grid& grid, SampleType type, const Coding& coding);

// Sums the checksum terms of `count` words at any alignment, of which the first is at `position`.
uint32_t checksum_terms(const void* words, uint64_t count, uint32_t position = 0);

bool passes_checksum(const std::byte* record, uint32_t words, uint32_t block);

// Replaces `preamble` by that of the header's stream. It does not read `stream_bytes`.
void write_preamble(const Header& header, std::vector<uint32_t>& preamble);

// The length of the preamble of a stream in `available` bytes. `start` needs only `max_header_bytes` of them.
uint64_t preamble_bytes(Bytes start, uint64_t available);

// Verifies the preamble, and that the records fit `available` bytes. It reads no record and allocates
// nothing.
Header read_preamble(Bytes preamble, uint64_t available);

}  // namespace undula
