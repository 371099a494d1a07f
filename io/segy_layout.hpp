// Where things are in a SEG-Y or Seismic Unix file. SEG-Y has 3,200 bytes of text, a binary header of 400,
// any extended texts, the traces, and any trailer or padding. Seismic Unix has the traces alone.
//
// Several header fields bear on the layout, and in real files any of them can be stale or junk. So each
// combination of their values is a candidate, and the file itself decides between them: see segy_choice.hpp.
#pragma once

#include <vector>

#include "io/file.hpp"
#include "io/segy_fields.hpp"

namespace undula::io {

struct SegyLayout {
  TraceFormat format;
  uint64_t first_trace = 0;  // bytes before it; 0 only in Seismic Unix
  uint64_t samples = 0;      // of a trace
  uint64_t traces = 0;
  uint64_t end = 0;  // bytes up to the end of the last trace

  uint64_t sample_bytes() const { return samples * format.encoding.bytes; }
};

// What the user knows better than the headers.
struct SegyOverrides {
  std::optional<uint64_t> format_code = {};
  std::optional<uint64_t> samples = {};  // of a trace
};

// From the first 3,600 bytes. The format code is valid in one byte order only, which gives the order.
Encoding segy_encoding(Bytes lead, std::optional<uint64_t> format_code = {});

// These throw unless one layout stands out, and add what is unusual about it to `notes`.
SegyLayout parse_segy(const MappedBytes& file, const SegyOverrides& overrides, Notes& notes);
SegyLayout parse_su(const MappedBytes& file, const SegyOverrides& overrides, Notes& notes);

// Calls `visit` with each trace's number, its headers and its samples.
template <class Visit>
void for_each_trace(const MappedBytes& file, const SegyLayout& layout, const Visit& visit) {
  PageReleaser pages(file.source);
  const std::byte* at = file.bytes.data() + layout.first_trace;
  for (uint64_t trace = 0; trace < layout.traces; ++trace) {
    const size_t header_bytes = layout.format.header_bytes(at);
    visit(trace, Bytes(at, header_bytes), at + header_bytes);
    at += header_bytes + layout.sample_bytes();
    pages.passed(header_bytes + layout.sample_bytes());
  }
}

}  // namespace undula::io
