// The order of the stages of a published codec on the GPU. Twin: reference_cpu/kernels.cpp.
//
//   encode: transform and quantizer -> coder
//   decode: coder -> quantizer and transform, with the checksums and the uncoded blocks beside them
#pragma once

#include "gpu/kernels.hpp"

namespace undula::gpu {

class PublishedKernels : public BatchKernels {
 public:
  PublishedKernels(Codec codec, const Machine& machine, const Scratch& scratch);

  void encode(const Launcher& launcher, const Source& source, const EncodeBatch& batch) override;
  void decode(const Launcher& launcher, const Target& target) override;
  size_t scratch_bytes() const override { return memory_.size(); }

 private:
  Codec codec_;
  const Machine& machine_;
  SparseLevels levels_ = {};
  Buffer memory_;
  OwnedQueue side_queue_;
  Event forked_{false}, joined_{false};
};

// quantizer.hip
void quantize_levels(const Launcher& launcher, const Machine& machine, const Source& source,
                     const SparseLevels& levels);
void reconstruct_levels(const Launcher& launcher, const Machine& machine, const Target& target,
                        const SparseLevels& levels);

}  // namespace undula::gpu
