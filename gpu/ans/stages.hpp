// The stages of `ans` on the GPU. Each function only enqueues its kernel, and all pointers are device memory.
#pragma once

#include "core/packed/ans_tables.hpp"
#include "core/transforms/matrices.hpp"
#include "gpu/stages.hpp"

namespace undula::gpu {

// As `GroupedBlock::words`, this says that the DCT kernel has left the block to the general one.
constexpr uint32_t deferred_block = 0xFFFFFFFD;

struct GroupedBlock {
  uint32_t header;
  uint32_t words;  // in an encoder: the body's length before its rANS stream, `raw_block` or `deferred_block`
};

// What the quantizer and the entropy coder hand to each other.
struct GroupedLevels {
  GroupedBlock* blocks;  // [local]
  uint8_t* contexts;     // [local][group]
  int32_t* levels;       // [local][group][position], of which only the significant groups are written
};

// quantizer_dct.hip
void quantize_dct(const Launcher& launcher, const Machine& machine, const Source& source,
                  const GroupedLevels& groups, const Matrices* matrices);

// quantizer_general.hip
enum class Share { all_blocks, deferred_blocks };
void quantize_general(const Launcher& launcher, const Machine& machine, const Source& source,
                      const GroupedLevels& groups, const Matrices* matrices, uint32_t* bodies, Share share);

// entropy_encode.hip
void entropy_encode(const Launcher& launcher, const Machine& machine, const Source& source,
                    const EncodeBatch& batch, const GroupedLevels& groups, const ans::Tables* tables);

// entropy_decode.hip: it does nothing if the stream has the other grouping. `is_second` says that the
// decoder of that grouping has just been enqueued.
void entropy_decode(const Launcher& launcher, const Machine& machine, const Target& target,
                    ans::Grouping grouping, const GroupedLevels& groups, const ans::Tables* tables,
                    bool is_second = false);

// quantizer_inverse.hip
void reconstruct_groups(const Launcher& launcher, const Machine& machine, const Target& target,
                        const GroupedLevels& groups, const Matrices* matrices);

// outliers_decode.hip
void apply_outliers(const Launcher& launcher, const Machine& machine, const Target& target);

}  // namespace undula::gpu
