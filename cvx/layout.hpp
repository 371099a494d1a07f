// CvxCompress's container is little-endian:
//
//   nx ny nz bx by bz (u32) | mulfac (f32) | flags (u32) | an offset per block (u64) |
//   with a local RMS, a mulfac per block (f32) | the blocks, in any order | 7 spare bytes
//
// A mulfac is CvxCompress's name for the reciprocal of a step. The spare bytes may hold anything. Undula
// writes "axes=N" and a zero there, so that an array of two axes decodes to two axes.
#pragma once

#include <string>
#include <vector>

#include "core/header.hpp"

namespace undula::cvx {

constexpr int64_t least_side = 8;
constexpr int64_t most_side = 256;
constexpr size_t spare_bytes = 7;
// If a block's offset has this bit set, the block is raw: it holds its coefficients, not quantized.
constexpr uint64_t raw_flag = uint64_t(1) << 63;

struct Layout {
  Triple extent, block;
  float mulfac;  // With a local RMS, this is 1 / scale.
  bool local_rms;

  Triple counts() const;  // the number of blocks along each axis
  uint64_t blocks() const;
  size_t block_samples() const { return size_t(block.z * block.y * block.x); }
  Triple origin(uint64_t number) const;
  uint64_t payload_start() const;
};

// Returns the reason why the format cannot hold this shape or these blocks, or null if it can.
const char* why_invalid(const Layout& layout);

struct StoredBlock {
  // A block's length is not stored, so in a block that is read, the bytes reach to the payload's end.
  Bytes bytes;
  float mulfac;
  bool raw;
};

std::vector<std::byte> assemble(const Layout& layout, int axes, std::span<const StoredBlock> blocks);

constexpr size_t header_bytes = 32;

// Reads the header without checking it. The stream must have at least `header_bytes`.
Layout layout_in(Bytes stream);

// This is a stream whose header and tables have been checked. The constructor throws if they are damaged.
class Container {
 public:
  explicit Container(Bytes stream);

  const Layout& layout() const { return layout_; }
  StoredBlock block(uint64_t number) const;
  uint64_t last_in_payload() const { return last_; }
  // Returns the number of axes that the spare bytes record, or 3 if they record none. They start at
  // `end_of_payload`.
  int axes(size_t end_of_payload) const;

 private:
  Bytes stream_, payload_;
  Layout layout_ = {};
  uint64_t last_ = 0;
};

[[noreturn]] void refuse_stream(const std::string& cause);

}  // namespace undula::cvx
