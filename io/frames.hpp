// A sequence of zstd frames, each of which states its size.
#pragma once

#include "io/file.hpp"

namespace undula::io {

void append_frame(Bytes contents, std::vector<std::byte>& frames);

[[noreturn]] void refuse_stored_headers();

// Reads the frames in turn, and trusts nothing.
class FrameReader {
 public:
  explicit FrameReader(Bytes frames) : rest_(frames) {}

  std::vector<std::byte> next_up_to(size_t most_bytes);
  std::vector<std::byte> next_of(size_t bytes);
  void skip();

 private:
  Bytes take_frame();

  Bytes rest_;
};

}  // namespace undula::io
