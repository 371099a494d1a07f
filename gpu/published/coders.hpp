// Stage: coder of the published codecs. Twin: reference_cpu/published/coders.cpp.
//
// This header is ordinary C++, and needs no GPU compiler.
#pragma once

#include "gpu/batch.hpp"
#include "gpu/plan.hpp"

namespace undula::gpu {

// Each call only enqueues a kernel. The arrays of `levels` must be aligned to 16 bytes, and `tuning` must
// have its defaults filled in. Byte rANS overwrites the values of `levels`.
void encode_levels(Codec codec, const EncodeBatch& batch, const SparseLevels& levels, const Tuning& tuning,
                   void* queue);

// Sets the count of every block. It is 0 if the block is all zero, and `skipped_block` if the block has no
// body or a malformed one.
void decode_levels(Codec codec, const DecodeBatch& batch, const SparseLevels& levels, const Tuning& tuning,
                   void* queue);

// These describe the launches that the two calls make for a batch of `blocks`.
Stage encode_stage(Codec codec, int rank, uint32_t blocks, const Tuning& tuning);
Stage decode_stage(Codec codec, int rank, uint32_t blocks, const Tuning& tuning);

}  // namespace undula::gpu
