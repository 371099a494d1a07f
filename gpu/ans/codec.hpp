// The order of the stages of `ans` on the GPU. Twin: reference_cpu/ans/codec.cpp.
//
//   encode: transform and quantizer -> entropy coder
//   decode: entropy coder -> quantizer and transform -> outliers
//
// The load, the transform and the quantizer are always one kernel. The entropy coder is never fused with
// them, because a transform fills its compute unit, which would then wait for one block's serial chain.
#pragma once

#include "gpu/ans/stages.hpp"
#include "gpu/kernels.hpp"

namespace undula::gpu {

class AnsKernels : public BatchKernels {
 public:
  AnsKernels(const Machine& machine, const Grid& grid, const Scratch& scratch);

  void encode(const Launcher& launcher, const Source& source, const EncodeBatch& batch) override;
  void decode(const Launcher& launcher, const Target& target) override;
  size_t scratch_bytes() const override { return memory_.size(); }

  // The first half of `encode`, and what it leaves. The tests compare that with the oracle's levels, and the
  // lapped transform shares the memory.
  void quantize(const Launcher& launcher, const Source& source, uint32_t* bodies) const;
  const GroupedLevels& groups() const { return groups_; }
  const ans::Tables* tables() const { return tables_; }
  const Matrices* matrices() const { return matrices_; }

 private:
  const Machine& machine_;
  GroupedLevels groups_ = {};
  Matrices* matrices_ = nullptr;
  ans::Tables* tables_ = nullptr;
  Buffer memory_;
};

}  // namespace undula::gpu
