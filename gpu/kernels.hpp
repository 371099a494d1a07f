// The kernels of one family of codecs, between a batch's samples and its bodies.
// Twin: reference_cpu/kernels.cpp.
#pragma once

#include <memory>

#include "gpu/scratch.hpp"

namespace undula::gpu {

// An object of this class owns the scratch that only its family needs. Its calls only enqueue work.
class BatchKernels {
 public:
  virtual ~BatchKernels() = default;

  // Writes each block's body and size. If the source's measure is an error or a cost, it writes that instead.
  virtual void encode(const Launcher& launcher, const Source& source, const EncodeBatch& batch) = 0;
  // Verifies the records of the target's blocks, and writes their samples.
  virtual void decode(const Launcher& launcher, const Target& target) = 0;
  virtual size_t scratch_bytes() const = 0;
};

// `machine` and `scratch` must outlive the result.
std::unique_ptr<BatchKernels> make_kernels(const Request& request, const Machine& machine,
                                           const Scratch& scratch);

}  // namespace undula::gpu
