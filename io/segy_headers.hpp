// The headers of a SEG-Y file as the metadata of a stream:
//
//   "SEGY" | a zstd frame of all that precedes the first trace | a zstd frame per 4,096 trace headers
//
// A trace header is 60 words in the file's byte order, and each word is stored as its difference, modulo
// 2^32, from the same word of the trace before (the first of a frame, from 0). A frame holds byte 0 of all of
// its headers, then byte 1, and so on. Counters and coordinates thus become runs of equal bytes.
#pragma once

#include "io/segy_layout.hpp"

namespace undula::io {

constexpr size_t frame_traces = 4096;

bool has_segy_headers(Bytes metadata);

std::vector<std::byte> pack_file_header(Bytes file_header);
// Appends the frame of headers that come one after another.
void pack_trace_headers(Bytes headers, bool big_endian, std::vector<std::byte>& metadata);

// Reads the frames in turn, and trusts nothing.
class SegyHeaders {
 public:
  explicit SegyHeaders(Bytes metadata);

  Bytes file_header() const { return file_header_; }
  Encoding encoding() const { return encoding_; }
  // The next frame, which must hold `count` headers. They come one after another.
  std::vector<std::byte> next(size_t count);

 private:
  std::vector<std::byte> next_frame(size_t most_bytes);

  Bytes rest_;
  std::vector<std::byte> file_header_;
  Encoding encoding_;
};

}  // namespace undula::io
