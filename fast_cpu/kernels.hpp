// The SIMD backend. It has all stages of `ans`, `octree` and `quadtree`, and lends its transform to the other
// published coders.
#pragma once

#include <span>

#include "core/lapped/kernels.hpp"

namespace undula::fast {

// No kernel here touches a workspace from this offset on, so the caller can keep its `Levels` there.
constexpr size_t levels_offset = workspace_bytes - sizeof(Levels);

// Whether a published codec's transform has a SIMD version.
constexpr bool has_transform(Basis basis) { return basis == Basis::padded_wavelet; }

// Whether all of its stages have one.
constexpr bool has_coder(const PublishedParts& parts) {
  const bool tree =
      parts.significance == SignificancePart::octree || parts.significance == SignificancePart::quadtree;
  return has_transform(parts.basis) && tree && parts.values == ValuePart::pfor && !parts.byte_rans;
}

// The kernels of one instruction set.
struct Target {
  const char* name;
  BlockKernels ans;
  lapped::Kernels lapped;
  BlockKernels published;  // for the codecs of which `has_coder` holds
  // The transform and the quantizer alone, for the other published codecs. False declines the block.
  bool (*quantize)(const Field& field, double step, uint32_t block, Levels& levels, void* workspace);
  void (*reconstruct)(const Field& window, double step, uint32_t block, const Levels& levels,
                      void* workspace);

  const BlockKernels& kernels(Family family) const { return family == Family::ans ? ans : published; }
};

// The targets that this processor runs, the fastest first. All have a fused multiply-add.
std::span<const Target> targets();

}  // namespace undula::fast
