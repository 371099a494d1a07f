// The device memory that a plan needs for any codec. It is sized for one batch of blocks.
#pragma once

#include "gpu/stages.hpp"

namespace undula::gpu {

struct Scratch {
  Control* control;
  Energy* energies;  // [block]
  double* errors;    // [block]

  // The rest is indexed by a block's local number.
  int32_t* levels;  // [local][32768 samples]; once a batch is coded, its raw blocks are staged here
  uint32_t* bodies;
  StagedSize* sizes;
  uint32_t* offsets;
  uint64_t* sums;
  StoredBody* stored;
  SortedBlocks sorted;

  size_t level_bytes, body_bytes;
  Buffer memory;

  Scratch(SampleType type, const Grid& grid, uint32_t batch_blocks);
};

}  // namespace undula::gpu
