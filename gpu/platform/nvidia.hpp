// device.hpp for nvcc, from sm_80 on.
#pragma once

#include "gpu/platform/kernel.hpp"

#define UNDULA_DEVICE __device__ __forceinline__
#define UNDULA_DEVICE_TABLE static __device__ const

namespace undula::gpu {

using WaveMask = uint32_t;
constexpr WaveMask all_lanes = 0xFFFFFFFF;

UNDULA_DEVICE int thread_index() { return int(threadIdx.x); }
UNDULA_DEVICE uint32_t workgroup_index() { return blockIdx.x; }
UNDULA_DEVICE uint32_t workgroup_count() { return gridDim.x; }
UNDULA_DEVICE void barrier() { __syncthreads(); }
UNDULA_DEVICE bool barrier_any(bool vote) { return __syncthreads_or(vote) != 0; }

UNDULA_DEVICE int wave_width() { return 32; }
UNDULA_DEVICE int wave_index() { return int(threadIdx.x / 32); }
UNDULA_DEVICE void wave_sync() { __syncwarp(); }
UNDULA_DEVICE WaveMask ballot(bool vote) { return __ballot_sync(all_lanes, vote); }
UNDULA_DEVICE bool wave_any(bool vote) { return __any_sync(all_lanes, vote) != 0; }

UNDULA_DEVICE int count_below(WaveMask mask) {
  WaveMask below;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
  return __popc(mask & below);
}

template <class T>
UNDULA_DEVICE T shuffle(T value, int lane) {
  return bits_as<T>(__shfl_sync(all_lanes, bits_as<BitsOf<T>>(value), lane));
}

template <class T>
UNDULA_DEVICE T shuffle_xor(T value, int mask) {
  return bits_as<T>(__shfl_xor_sync(all_lanes, bits_as<BitsOf<T>>(value), mask));
}

template <class T>
UNDULA_DEVICE T shuffle_up(T value, int delta) {
  return bits_as<T>(__shfl_up_sync(all_lanes, bits_as<BitsOf<T>>(value), delta));
}

template <class T>
UNDULA_DEVICE T wave_uniform(T value) {
  return shuffle(value, 0);  // which tells the assembler that branches on it do not diverge
}

// The shuffle's own predicate tells whether its source lane exists, which saves a comparison in each step.
UNDULA_DEVICE uint32_t wave_inclusive_sum(uint32_t value) {
  UNDULA_UNROLL
  for (int delta = 1; delta < 32; delta *= 2) {
    asm volatile(
        "{ .reg .u32 lower; .reg .pred exists;"
        "  shfl.sync.up.b32 lower|exists, %0, %1, 0, 0xFFFFFFFF;"
        "  @exists add.u32 %0, %0, lower; }"
        : "+r"(value)
        : "r"(delta));
  }
  return value;
}

UNDULA_DEVICE uint32_t wave_sum(uint32_t value) { return __reduce_add_sync(all_lanes, value); }
UNDULA_DEVICE uint32_t wave_max(uint32_t value) { return __reduce_max_sync(all_lanes, value); }
UNDULA_DEVICE uint32_t wave_or(uint32_t value) { return __reduce_or_sync(all_lanes, value); }

UNDULA_DEVICE uint32_t atomic_add(uint32_t* at, uint32_t value) { return atomicAdd(at, value); }
UNDULA_DEVICE uint32_t atomic_or(uint32_t* at, uint32_t value) { return atomicOr(at, value); }
UNDULA_DEVICE uint32_t atomic_max(uint32_t* at, uint32_t value) { return atomicMax(at, value); }
UNDULA_DEVICE uint64_t atomic_add(uint64_t* at, uint64_t value) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(at), value);
}

template <bool Streaming, class T>
UNDULA_DEVICE T load_words(const T* from) {
  using Words = WordsOf<T, uint4>;
  const auto* source = reinterpret_cast<const typename Words::Word*>(from);
  __builtin_assume(__isGlobal(source));
  Words words;
  UNDULA_UNROLL
  for (int i = 0; i < Words::count; ++i) words.at[i] = Streaming ? __ldcs(source + i) : source[i];
  return bits_as<T>(words);
}

template <class T>
UNDULA_DEVICE T load_streaming(const T* from) {
  return load_words<true>(from);
}

// Not __ldg: the assembler may move that above the wait for the kernel before.
template <class T>
UNDULA_DEVICE T load_constant(const T* from) {
  return load_words<false>(from);
}

template <class T>
UNDULA_DEVICE void store_streaming(T* to, std::type_identity_t<T> value) {
  using Words = WordsOf<T, uint4>;
  const Words words = bits_as<Words>(value);
  UNDULA_UNROLL
  for (int i = 0; i < Words::count; ++i) __stcs(reinterpret_cast<typename Words::Word*>(to) + i, words.at[i]);
}

template <class Word>
UNDULA_DEVICE void start_copy(Quad<Word>* to, const Quad<Word>* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
               :
               : "r"(uint32_t(__cvta_generic_to_shared(to))), "l"(__cvta_generic_to_global(from))
               : "memory");
}

UNDULA_DEVICE void finish_copies() { asm volatile("cp.async.wait_all;" : : : "memory"); }

UNDULA_DEVICE void prefetch(const void* at) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(at)));
}

template <class T>
UNDULA_DEVICE T opaque(T value) {
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
  if constexpr (std::is_pointer_v<T>) __builtin_assume(__isGlobal(value));
  return value;
}

// Shared memory past 48 KB has to be dynamic.
template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, min_workgroups_of<Kernel>)
    entry(const __grid_constant__ Kernel kernel) {
  extern __shared__ uint4 lds[];
  auto& shared = *reinterpret_cast<typename Kernel::Shared*>(lds);
#if __CUDA_ARCH__ >= 900
  if constexpr (may_be_idle<Kernel>) {
    if (kernel.is_idle()) {
      // The next kernel waits only for this one, so one workgroup must outlast the kernel before.
      asm volatile("griddepcontrol.launch_dependents;");
      if (blockIdx.x == 0) asm volatile("griddepcontrol.wait;" : : : "memory");
      return;
    }
  }
#endif
  if constexpr (prepares<Kernel>) kernel.prepare(shared);
#if __CUDA_ARCH__ >= 900
  // The next kernel may be set up while this one runs; each waits here for all that came before it.
  asm volatile("griddepcontrol.wait;" : : : "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  kernel(shared);
}

template <class Kernel>
const void* entry_of() {
  return reinterpret_cast<const void*>(&entry<Kernel>);
}

}  // namespace undula::gpu
