// A store's file is a sequence of records, each a header and a stream. docs/store-format.md has the layout.
#pragma once

#include <array>

#include "api/store/description.hpp"
#include "core/header.hpp"

namespace undula::store {

constexpr size_t record_header_bytes = 144;
constexpr std::string_view record_magic = "\x89UNDSTOR";

// The snapshots that one stream holds.
struct Entry {
  uint64_t first = 0;
  uint32_t count = 0;
  uint64_t stream_bytes = 0;
  double peak = 0;  // the largest RMS of the run up to here, under a scale
  double step = 0;  // likewise under a scale; 0 for a lossless stream

  uint64_t end() const { return first + count; }
  uint64_t record_bytes() const { return record_header_bytes + stream_bytes; }
};

struct RecordHeader {
  Description description;
  Entry entry;
  uint32_t stream_checksum;
};

using HeaderBytes = std::array<std::byte, record_header_bytes>;

uint32_t checksum_of(Bytes stream);
HeaderBytes write_header(const RecordHeader& header);
// Gives nothing for bytes that are no intact header. Throws for one of a later version.
std::optional<RecordHeader> read_header(const HeaderBytes& bytes);
// Whether two headers are of stores with the same description.
bool same_description(const Description& a, const Description& b);

}  // namespace undula::store
