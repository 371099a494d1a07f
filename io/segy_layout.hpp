// Where things are in a SEG-Y file: 3,200 bytes of text, a binary header of 400, any extended texts, and then
// traces of one length, each behind a header of 240 bytes.
#pragma once

#include "io/encoding.hpp"
#include "io/file.hpp"

namespace undula::io {

constexpr size_t segy_text_bytes = 3200;
constexpr size_t segy_lead_bytes = 3600;
constexpr size_t trace_header_bytes = 240;
constexpr size_t max_extended_texts = 32767;
constexpr size_t max_file_header_bytes = segy_lead_bytes + max_extended_texts * segy_text_bytes;

struct SegyLayout {
  Encoding encoding;
  uint64_t first_trace;  // bytes before it
  uint64_t samples;      // of a trace
  uint64_t traces;

  uint64_t trace_bytes() const { return trace_header_bytes + samples * encoding.bytes; }
};

// From the first 3,600 bytes. The format code is valid in one byte order only, which gives the order.
Encoding segy_encoding(Bytes lead);

SegyLayout parse_segy(Bytes file);

// Takes the trace headers in turn, and finds whether they form a regular grid of lines.
class Survey {
 public:
  Survey(Bytes file, const SegyLayout& layout);
  // Throws for a trace of another length.
  void add(const std::byte* trace_header);
  // Lines by traces by samples, in the order of the file, or else traces by samples.
  Shape shape() const;

 private:
  SegyLayout layout_;
  bool lengths_count_;  // whether the lengths in the trace headers can be trusted, and may differ
  uint64_t first_length_ = 0;
  std::vector<int32_t> inlines_, crosslines_;
};

}  // namespace undula::io
