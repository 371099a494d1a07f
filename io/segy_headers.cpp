#include "io/segy_headers.hpp"

#include <zstd.h>

#include "core/failure.hpp"

namespace undula::io {
namespace {

constexpr std::string_view segy_tag = "SEGY";
constexpr int zstd_level = 9;
constexpr int word_bytes = 4;

[[noreturn]] void refuse_headers() {
  throw Failure(Fault::corrupt, "the stream's SEG-Y headers are damaged");
}

void append_frame(Bytes contents, std::vector<std::byte>& metadata) {
  std::vector<std::byte> frame(ZSTD_compressBound(contents.size()));
  const size_t size = ZSTD_compress(frame.data(), frame.size(), contents.data(), contents.size(), zstd_level);
  if (ZSTD_isError(size) != 0) throw Failure(Fault::memory, std::string("zstd: ") + ZSTD_getErrorName(size));
  metadata.insert(metadata.end(), frame.data(), frame.data() + size);
}

Bytes after_tag(Bytes metadata) {
  if (!has_segy_headers(metadata)) refuse_headers();
  return metadata.subspan(segy_tag.size());
}

}  // namespace

bool has_segy_headers(Bytes metadata) { return text_of(metadata).starts_with(segy_tag); }

std::vector<std::byte> pack_file_header(Bytes file_header) {
  std::vector<std::byte> metadata(bytes_of(segy_tag).begin(), bytes_of(segy_tag).end());
  append_frame(file_header, metadata);
  return metadata;
}

void pack_trace_headers(Bytes headers, bool big_endian, std::vector<std::byte>& metadata) {
  const size_t count = headers.size() / trace_header_bytes;
  std::vector<std::byte> planes(headers.size());
  for (size_t word = 0; word < trace_header_bytes; word += word_bytes) {
    uint64_t before = 0;
    for (size_t trace = 0; trace < count; ++trace) {
      const uint64_t value =
          load_unsigned(&headers[trace * trace_header_bytes + word], word_bytes, big_endian);
      std::byte difference[word_bytes];
      store_unsigned(difference, value - before, word_bytes, big_endian);
      for (int i = 0; i < word_bytes; ++i) planes[(word + i) * count + trace] = difference[i];
      before = value;
    }
  }
  append_frame(planes, metadata);
}

SegyHeaders::SegyHeaders(Bytes metadata)
    : rest_(after_tag(metadata)),
      file_header_(next_frame(max_file_header_bytes)),
      encoding_(segy_encoding(file_header_)) {}

std::vector<std::byte> SegyHeaders::next_frame(size_t most_bytes) {
  const size_t packed = ZSTD_findFrameCompressedSize(rest_.data(), rest_.size());
  if (ZSTD_isError(packed) != 0) refuse_headers();
  const auto size = ZSTD_getFrameContentSize(rest_.data(), packed);
  if (size > most_bytes) refuse_headers();
  std::vector<std::byte> contents(size);
  if (ZSTD_decompress(contents.data(), size, rest_.data(), packed) != size) refuse_headers();
  rest_ = rest_.subspan(packed);
  return contents;
}

std::vector<std::byte> SegyHeaders::next(size_t count) {
  std::vector<std::byte> headers(count * trace_header_bytes);
  const std::vector<std::byte> planes = next_frame(headers.size());
  if (planes.size() != headers.size()) refuse_headers();
  for (size_t word = 0; word < trace_header_bytes; word += word_bytes) {
    uint64_t value = 0;
    for (size_t trace = 0; trace < count; ++trace) {
      std::byte difference[word_bytes];
      for (int i = 0; i < word_bytes; ++i) difference[i] = planes[(word + i) * count + trace];
      value += load_unsigned(difference, word_bytes, encoding_.big_endian);
      store_unsigned(&headers[trace * trace_header_bytes + word], value, word_bytes, encoding_.big_endian);
    }
  }
  return headers;
}

}  // namespace undula::io
