// What the stages of a GPU plan hand to each other for one batch, which is the run of blocks that passes
// through the scratch at once. A block's local number is its position in the batch. All pointers are device
// memory.
#pragma once

#include "core/layout.hpp"

namespace undula::gpu {

// This is a 512^3 volume. It has enough blocks to hide the coders' serial chains, and its scratch is 0.29
// times a 1024^3 volume. The words and bytes of such a batch can be counted in 32 bits.
constexpr uint32_t max_batch_blocks = 4096;

// Why a call failed. Kernels report a fault by an atomic maximum, so the largest value wins.
enum DeviceFault : uint32_t {
  no_fault = 0,
  malformed_block,
  later_block_kind,
  block_checksum,
  short_buffer,
  short_stream,
  other_stream,  // of another shape, type or codec than the plan's, perhaps through damage
  header_checksum,
  later_codec,
  later_version,
  not_a_stream,
};

// Where a quantizer and a coder pass each other a count for a block, these values mark the special cases.
constexpr uint32_t raw_block = 0xFFFFFFFF;      // the block is stored as its samples
constexpr uint32_t skipped_block = 0xFFFFFFFE;  // it is outside the window, damaged, or already written

// The published quantizer's output, in the line order of `Levels`.
struct SparseLevels {
  uint32_t* counts;  // [local]: the number of nonzero levels; at 0, the masks and values are not written
  uint32_t* masks;   // [local][1024]: bit i is set where level i of the line is not 0
  int32_t* values;   // [local][32768]: the nonzero levels, packed, line after line
};

struct StagedSize {
  uint32_t entry;  // for the index
  uint32_t payload_bytes;
};

// A coder writes each block's body, padding included, and its size. The size of a raw block is
// {raw_entry, 0}.
struct EncodeBatch {
  Grid grid;
  uint32_t first, count;
  uint32_t* bodies;   // [local][max_coded_words], aligned to 16 bytes
  StagedSize* sizes;  // [local]
};

// A body is known to lie within the stream, but its content is not to be trusted.
struct StoredBody {
  uint64_t start;  // in words from the start of the stream
  uint32_t words;  // 0 if there is nothing for the coder to do
  uint32_t entry;
};

// A coder that meets a malformed body raises `fault`. A published coder then marks the block `skipped_block`,
// and that of `ans` leaves it without a significant group.
struct DecodeBatch {
  Grid grid;
  uint32_t first, count;
  const uint32_t* stream;
  const StoredBody* bodies;  // [local]
  uint32_t* fault;
  uint32_t* payloads = nullptr;  // [local][max_coded_words]: scratch, which only `octree-ans` needs
};

}  // namespace undula::gpu
