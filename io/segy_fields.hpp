// The fields of SEG-Y's headers that the program reads, and the shape of a trace.
#pragma once

#include <optional>

#include "io/encoding.hpp"

namespace undula::io {

constexpr size_t segy_text_bytes = 3200;
constexpr size_t segy_lead_bytes = 3600;  // the first text and the binary header
constexpr size_t trace_header_bytes = 240;
constexpr size_t max_extended_texts = 32767;
constexpr size_t max_extra_headers = 255;
// This limits what precedes the first trace, and also what follows the last.
constexpr size_t max_file_header_bytes = segy_lead_bytes + max_extended_texts * segy_text_bytes;

struct HeaderField {
  size_t position;  // of its first byte, counted from 1 as the standard does
  int bytes;

  uint64_t in(const std::byte* header, bool big_endian) const {
    return load_unsigned(header + position - 1, bytes, big_endian);
  }
  int32_t signed_in(const std::byte* header, bool big_endian) const {
    return int32_t(load_signed(header + position - 1, bytes, big_endian));
  }
  void set(std::byte* header, uint64_t value, bool big_endian) const {
    store_unsigned(header + position - 1, value, bytes, big_endian);
  }
  bool operator==(const HeaderField&) const = default;
};

// These are in the binary header.
constexpr HeaderField samples_field = {3221, 2};
constexpr HeaderField format_field = {3225, 2};
constexpr HeaderField fixed_length_field = {3503, 2};
constexpr HeaderField extended_texts_field = {3505, 2};
// Revision 2 added these to it. In older files their bytes may hold anything.
constexpr HeaderField long_samples_field = {3269, 4};
constexpr HeaderField byte_order_field = {3297, 4};
constexpr HeaderField extra_headers_field = {3507, 2};       // as in revision 2.1
constexpr HeaderField long_extra_headers_field = {3507, 4};  // as in revision 2.0
constexpr HeaderField trace_count_field = {3513, 8};
constexpr HeaderField first_trace_field = {3521, 8};
constexpr HeaderField trailers_field = {3529, 4};

// These are in a trace's header.
constexpr HeaderField trace_samples_field = {115, 2};
constexpr HeaderField inline_field = {189, 4};
constexpr HeaderField crossline_field = {193, 4};
// These are in Trace Header Extension 1, which follows it.
constexpr HeaderField extension_samples_field = {trace_header_bytes + 137, 4};
constexpr HeaderField extension_count_field = {trace_header_bytes + 157, 2};

// The major revision is at byte 3501, but some writers swap it with the minor one at 3502.
inline bool is_revision_2(const std::byte* lead) {
  return lead[3500] == std::byte(2) || lead[3501] == std::byte(2);
}

// What all traces of a file have in common, apart from their length.
struct TraceFormat {
  Encoding encoding;
  size_t extra_headers = 0;  // of 240 bytes each, after a trace's first header
  // If so, `extra_headers` is the most that a trace has, and the first of them gives the count.
  bool extra_headers_vary = false;

  size_t most_header_bytes() const { return (1 + extra_headers) * trace_header_bytes; }
  // This reads no further than the first additional header.
  size_t header_bytes(const std::byte* header) const {
    const size_t count = extra_headers_vary ? extension_count_field.in(header, encoding.big_endian) : 0;
    return count == 0 || count > extra_headers ? most_header_bytes() : (1 + count) * trace_header_bytes;
  }
};

// The standard's codes for the format of the samples.
std::optional<Encoding> encoding_of_code(uint64_t code, bool big_endian);
uint64_t code_of(Encoding encoding);

}  // namespace undula::io
