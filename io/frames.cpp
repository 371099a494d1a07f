#include "io/frames.hpp"

#include <zstd.h>

#include "io/refusal.hpp"

namespace undula::io {

void append_frame(Bytes contents, std::vector<std::byte>& frames) {
  constexpr int zstd_level = 9;
  std::vector<std::byte> frame(ZSTD_compressBound(contents.size()));
  const size_t size = ZSTD_compress(frame.data(), frame.size(), contents.data(), contents.size(), zstd_level);
  if (ZSTD_isError(size) != 0) throw Failure(Fault::memory, std::string("zstd: ") + ZSTD_getErrorName(size));
  frames.insert(frames.end(), frame.data(), frame.data() + size);
}

void refuse_stored_headers() { refuse("the stream's SEG-Y headers are damaged"); }

Bytes FrameReader::take_frame() {
  const size_t size = ZSTD_findFrameCompressedSize(rest_.data(), rest_.size());
  if (ZSTD_isError(size) != 0) refuse_stored_headers();
  const Bytes frame = rest_.first(size);
  rest_ = rest_.subspan(size);
  return frame;
}

std::vector<std::byte> FrameReader::next_up_to(size_t most_bytes) {
  const Bytes frame = take_frame();
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > most_bytes) refuse_stored_headers();
  std::vector<std::byte> contents(size);
  if (ZSTD_decompress(contents.data(), size, frame.data(), frame.size()) != size) refuse_stored_headers();
  return contents;
}

std::vector<std::byte> FrameReader::next_of(size_t bytes) {
  std::vector<std::byte> contents = next_up_to(bytes);
  if (contents.size() != bytes) refuse_stored_headers();
  return contents;
}

void FrameReader::skip() { take_frame(); }

}  // namespace undula::io
