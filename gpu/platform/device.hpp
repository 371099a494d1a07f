// What a kernel is written in, on AMD, on NVIDIA and on the test layer. For .hip files only.
//
// Traps:
// - Every lane of a wave makes the same wave call from the same line. Whole waves may return early.
// - A wave is 32 or 64 lanes. A workgroup of 32 threads is half a wave on AMD.
// - Lanes see each other's stores only after wave_sync() or barrier(); a ballot or shuffle orders nothing.
// - `Shared` starts as garbage, and workgroups run in any order.
//
//   struct Kernel {
//     static constexpr int threads = 256;
//     // Optional: the workgroups that must be resident on a compute unit. It limits the registers.
//     static constexpr int min_workgroups = 2;
//     // Optional: no more than these ever are. On AMD, the compiler may use the LDS that this leaves.
//     static constexpr int max_workgroups = 4;
//     struct Shared { ... };  // or `using Shared = NoShared;`
//     const float* input;     // the arguments
//     // Optional. It may run while the kernel before still does, so it reads only what no kernel writes.
//     UNDULA_DEVICE void prepare(Shared& shared) const;
//     // Optional: whether the call below would do nothing, so that the workgroups need not wait for their
//     // turn. It may run beside the last kernel that is not idle, so it reads only what was written earlier.
//     UNDULA_DEVICE bool is_idle() const;
//     UNDULA_DEVICE void operator()(Shared& shared) const;
//   };
//   launch(Kernel{input}, workgroups, queue);
//
// Each of the three headers below defines:
//   UNDULA_DEVICE, UNDULA_DEVICE_TABLE (`UNDULA_DEVICE_TABLE Table table = constant_expression;`)
//   thread_index, workgroup_index, workgroup_count, barrier, barrier_any
//   wave_width (folds on a GPU, but is no constant expression), wave_index, WaveMask, ballot, wave_any,
//     count_below, shuffle, shuffle_xor, shuffle_up (lanes under `delta` keep their value), wave_uniform (of
//     a value that all lanes share), wave_inclusive_sum, wave_sum, wave_max, wave_or, wave_sync
//   atomic_add, atomic_or, atomic_max (relaxed; they return the old value)
//   load_streaming, store_streaming, load_constant (global memory that the kernel does not write), prefetch
//   start_copy (from global memory to LDS), finish_copies (this thread's)
//   opaque (an optimization barrier: the compiler knows nothing of the integer that it returns. On NVIDIA
//     that also holds for a pointer to global memory, which passes through unchanged on AMD.)
#pragma once

#include "gpu/platform/kernel.hpp"

#if defined(__HIP__)
#include "gpu/platform/amd.hpp"
#elif defined(__CUDACC__)
#include "gpu/platform/nvidia.hpp"
#else
#include "gpu/platform/host.hpp"
#endif

namespace undula::gpu {

#ifndef __HIP__
// This stands in for AMD's packed type.
struct FloatPair {
  float x, y;
};
UNDULA_SHARED FloatPair operator+(FloatPair a, FloatPair b) { return {a.x + b.x, a.y + b.y}; }
UNDULA_SHARED FloatPair operator-(FloatPair a, FloatPair b) { return {a.x - b.x, a.y - b.y}; }
UNDULA_SHARED FloatPair operator*(FloatPair a, FloatPair b) { return {a.x * b.x, a.y * b.y}; }
UNDULA_SHARED FloatPair fma_pairs(FloatPair a, FloatPair b, FloatPair c) {
  return {fma(a.x, b.x, c.x), fma(a.y, b.y, c.y)};
}
#endif

UNDULA_DEVICE int lane_index() { return thread_index() & (wave_width() - 1); }

// Only enqueues, so it can be captured into a graph. Throws if the device has too little LDS for the kernel.
template <class Kernel>
void launch(const Kernel& kernel, uint32_t workgroups, Queue queue) {
  using Shared = typename Kernel::Shared;
  static_assert(Kernel::threads % 32 == 0 && Kernel::threads > 0 && Kernel::threads <= 1024);
  static_assert(std::is_trivially_copyable_v<Kernel> && sizeof(Kernel) <= 4096,
                "arguments are copied as bytes");
  static_assert(std::is_trivially_default_constructible_v<Shared>, "nothing initialises LDS");
  static_assert(sizeof(Shared) <= largest_lds_bytes && alignof(Shared) <= 16);
  if (workgroups == 0) return;
  driver::enqueue(
      {entry_of<Kernel>(), &kernel, sizeof kernel, workgroups, Kernel::threads, lds_bytes_of<Kernel>}, queue);
}

}  // namespace undula::gpu
