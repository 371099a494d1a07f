// The SIMD backend. It takes `octree`, `quadtree` and `ans` whole, and lends its transform to the other
// published codecs.
#pragma once

#include <span>

#include "core/block_kernels.hpp"

namespace undula::fast {

// A workspace keeps this much room at its end, which no kernel here touches, for the caller's `Levels`.
constexpr size_t levels_offset = workspace_bytes - sizeof(Levels);

// The kernels of one instruction set.
struct Target {
  const char* name;
  BlockKernels kernels;
  // The stages that all published coders share. False declines the block.
  bool (*quantize)(const Field& field, double step, uint32_t block, Levels& levels, void* workspace);
  void (*reconstruct)(const Field& window, double step, uint32_t block, const Levels& levels,
                      void* workspace);
};

// Those that this processor runs, the fastest first. All have a fused multiply-add.
std::span<const Target> targets();

// Of the first target, or null if there is none.
const BlockKernels* kernels();

}  // namespace undula::fast
