// The container, little-endian:
//
//   nx ny nz bx by bz (u32) | mulfac (f32) | flags (u32) | an offset per block (u64) |
//   with a local RMS, a mulfac per block (f32) | the blocks, in any order | 7 spare bytes
//
// The spare bytes may hold anything. Ours are "axes=N" and a zero, so that a plane returns as a plane.
#pragma once

#include <string>
#include <vector>

#include "core/header.hpp"

namespace undula::cvx {

constexpr int64_t least_side = 8;
constexpr int64_t most_side = 256;
constexpr size_t spare_bytes = 7;
// In an offset: the block is its unquantized coefficients.
constexpr uint64_t raw_flag = uint64_t(1) << 63;

struct Layout {
  Triple extent, block;
  float mulfac;  // with a local RMS, 1 / scale
  bool local_rms;

  Triple counts() const;
  uint64_t blocks() const;
  size_t block_samples() const { return size_t(block.z * block.y * block.x); }
  Triple origin(uint64_t number) const;
  uint64_t payload_start() const;
};

// Why the format has no room for this shape or these blocks; null if it has.
const char* objection(const Layout& layout);

struct StoredBlock {
  Bytes bytes;  // when read: up to the end of the payload
  float mulfac;
  bool raw;
};

std::vector<std::byte> assemble(const Layout& layout, int axes, std::span<const StoredBlock> blocks);

// Unchecked; the stream has at least `header_bytes`.
constexpr size_t header_bytes = 32;
Layout layout_in(Bytes stream);

// A stream whose header and tables have been checked.
class Container {
 public:
  explicit Container(Bytes stream);

  const Layout& layout() const { return layout_; }
  StoredBlock block(uint64_t number) const;
  uint64_t last_in_payload() const { return last_; }
  // The number of axes that the spare bytes after this many bytes of stream record; else 3.
  int axes(size_t end_of_payload) const;

 private:
  Bytes stream_, payload_;
  Layout layout_ = {};
  uint64_t last_ = 0;
};

[[noreturn]] void refuse_stream(const std::string& cause);

}  // namespace undula::cvx
