// The solver's GPU kernels. Every pointer is to device memory, and every call only enqueues.
#pragma once

#include "experiments/solver/medium.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::solver {

struct StepArguments {
  Padding padding;
  bool free_surface;
  const float *current, *courant_squared;
  float* next;  // holds the previous field
  const float *damping_z, *damping_y, *damping_x;
};

struct Points {
  const int64_t* indices;
  size_t count;
};

// `lds_bytes` is that of the device.
void enqueue_step(const StepArguments& arguments, size_t lds_bytes, gpu::Queue queue);
void enqueue_inject(Points sources, const float* samples, const float* courant_squared, float* field,
                    gpu::Queue queue);
void enqueue_record(Points receivers, const float* field, float* samples, gpu::Queue queue);
void enqueue_pack(const Padding& padding, const float* field, float* packed, gpu::Queue queue);
void enqueue_correlate(const Padding& padding, const float* field, const float* snapshot, float weight,
                       float* image, gpu::Queue queue);

}  // namespace undula::solver
