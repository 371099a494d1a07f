// The device memory that a plan needs for any codec. It is sized for one batch of blocks.
#pragma once

#include "gpu/stages.hpp"

namespace undula::gpu {

struct Scratch {
  Control* control;
  Energy* energies;         // [block]
  double* measures;         // [block], twice over for the choice of transform
  uint64_t* record_starts;  // [block]

  // The rest is indexed by a block's local number.
  int32_t* levels;   // [local][32768 samples]; once a batch is coded, its raw blocks are staged here
  uint32_t* bodies;  // the lapped transform also keeps the spectra of decoded levels here
  StagedSize* sizes;
  uint32_t* offsets;
  uint64_t* sums;
  StoredBody* stored;
  SortedBlocks sorted;

  size_t level_bytes, body_bytes;
  Buffer memory;

  Scratch(SampleType type, const Grid& grid, uint32_t batch_blocks, size_t least_body_bytes = 0);

  static size_t body_bytes_for(uint32_t batch_blocks) { return size_t(batch_blocks) * max_coded_words * 4; }
  EncodeBatch batch_of(const Source& source) const {
    return {source.field.grid, source.first, source.count, bodies, sizes};
  }
};

}  // namespace undula::gpu
