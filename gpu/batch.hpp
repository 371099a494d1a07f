// What the stages of a GPU plan hand to each other, for one batch of blocks. A slot is a block's position
// in the batch. All pointers are device memory.
#pragma once

#include "core/layout.hpp"

namespace undula::gpu {

// A 512^3 volume: enough blocks to hide the coders' serial chains, in 0.29 times a 1024^3 volume of scratch.
// A batch's words and bytes fit 32 bits.
constexpr uint32_t max_batch_blocks = 4096;

// Why a call failed. The largest value wins.
enum DeviceFault : uint32_t {
  no_fault = 0,
  malformed_block,
  block_checksum,
  short_buffer,
  short_stream,
  other_stream,  // sound, but of another shape, type or codec than the plan's
  header_checksum,
  later_version,
  not_a_stream,
};

// What the coefficient stage and the coder tell each other of a block: `count`, or one of these.
constexpr uint32_t raw_block = 0xFFFFFFFF;      // stored as samples
constexpr uint32_t skipped_block = 0xFFFFFFFE;  // decoding: outside the window, damaged, or already written

// The published quantizer's output, in the line order of `Levels`.
struct SparseLevels {
  uint32_t* counts;  // [slot]: the number of nonzero levels. At 0 the masks and values are not written.
  uint32_t* masks;   // [slot][1024]: bit i is set where level i of the line is not 0
  int32_t* values;   // [slot][32768]: the nonzero levels, packed, line after line
};

struct StagedSize {
  uint32_t entry;  // for the index
  uint32_t payload_bytes;
};

// A coder writes each block's body, padding included, and its size; {raw_entry, 0} for a raw block.
struct EncodeBatch {
  Grid grid;
  uint32_t first, count;
  uint32_t* bodies;   // [slot][max_coded_words], 16-byte aligned
  StagedSize* sizes;  // [slot]
};

// A body lies within the stream, but its content is not to be trusted.
struct StoredBody {
  uint64_t start;  // in words from the start of the stream
  uint32_t words;  // 0: nothing for the coder to do; it marks the block `skipped_block`
  uint32_t entry;
};

// A coder that meets a malformed body raises `fault` by an atomic maximum and marks it `skipped_block`.
struct DecodeBatch {
  Grid grid;
  uint32_t first, count;
  const uint32_t* stream;
  const StoredBody* bodies;  // [slot]
  uint32_t* fault;
  uint32_t* payloads = nullptr;  // [slot][max_coded_words]: scratch, which only `octree-ans` needs
};

}  // namespace undula::gpu
