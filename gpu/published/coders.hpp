// The block coders of the published codecs on the GPU. Plain C++: no vendor header is needed to include it.
#pragma once

#include "gpu/batch.hpp"
#include "gpu/plan.hpp"

namespace undula::gpu {

// Each call only enqueues work. The arrays of `levels` are 16-byte aligned, and `tuning` has its defaults
// filled in: `twolevel` stages its body in more than 64 KB of LDS only where `slab_planes` is 32.
// `octree-ans` overwrites the values of `levels`.
void encode_levels(Codec codec, const EncodeBatch& batch, const SparseLevels& levels, const Tuning& tuning,
                   void* queue);

// Sets every local's count: 0 for a block of zeros, `skipped_block` if it has no body or a malformed one.
void decode_levels(Codec codec, const DecodeBatch& batch, const SparseLevels& levels, void* queue);

// The launches that those calls make for a batch of `blocks`.
Stage encode_stage(Codec codec, int rank, uint32_t blocks, const Tuning& tuning);
Stage decode_stage(Codec codec, int rank, uint32_t blocks, const Tuning& tuning);

}  // namespace undula::gpu
