// device.hpp for AMD's CDNA GPUs. It is written in compiler builtins, so it is the same for every ROCm
// release.
#pragma once

#include <hip/hip_runtime.h>

#include "gpu/platform/kernel.hpp"

#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__)
#error "Undula's AMD kernels need 64-lane waves and row broadcasts: build for gfx90a, gfx942 or gfx950"
#endif

#define UNDULA_DEVICE __device__ inline __attribute__((always_inline))
#define UNDULA_DEVICE_TABLE [[maybe_unused]] static __device__ const

namespace undula::gpu {

using WaveMask = uint64_t;

// CDNA adds, multiplies or fuses both halves of a pair in one instruction.
using FloatPair = float __attribute__((ext_vector_type(2)));
UNDULA_SHARED FloatPair fma_pairs(FloatPair a, FloatPair b, FloatPair c) {
  return __builtin_elementwise_fma(a, b, c);
}

namespace amd {

#ifdef __gfx950__
constexpr size_t lds_limit = gfx950.lds_bytes;
#else
constexpr size_t lds_limit = gfx942.lds_bytes;
#endif

using Vector = uint32_t __attribute__((ext_vector_type(4)));

// Lanes exchange 32 bits at a time.
template <class T, class Move>
UNDULA_DEVICE T move_words(T value, Move move) {
  if constexpr (sizeof(T) == 8) {
    const auto bits = bits_as<uint64_t>(value);
    return bits_as<T>(uint64_t(uint32_t(move(int(bits >> 32)))) << 32 | uint32_t(move(int(bits))));
  } else {
    return bits_as<T>(BitsOf<T>(move(int(bits_as<BitsOf<T>>(value)))));
  }
}

// A data-parallel move within or between rows of 16 lanes. Lanes outside `Rows` or without a source get 0.
template <int Control, int Rows>
UNDULA_DEVICE uint32_t from_lower_lane(uint32_t value) {
  return uint32_t(__builtin_amdgcn_update_dpp(0, int(value), Control, Rows, 0xF, false));
}

// An inclusive scan by an operation whose identity is 0.
template <class Combine>
UNDULA_DEVICE uint32_t scan(uint32_t value, Combine combine) {
  constexpr int row_shift_right = 0x110, broadcast_lane_15 = 0x142, broadcast_lane_31 = 0x143;
  value = combine(value, from_lower_lane<row_shift_right + 1, 0b1111>(value));
  value = combine(value, from_lower_lane<row_shift_right + 2, 0b1111>(value));
  value = combine(value, from_lower_lane<row_shift_right + 4, 0b1111>(value));
  value = combine(value, from_lower_lane<row_shift_right + 8, 0b1111>(value));
  value = combine(value, from_lower_lane<broadcast_lane_15, 0b1010>(value));
  return combine(value, from_lower_lane<broadcast_lane_31, 0b1100>(value));
}

// The last lane is 31 where a workgroup ends in half a wave.
UNDULA_DEVICE uint32_t from_last_lane(uint32_t value) {
  return uint32_t(
      __builtin_amdgcn_readlane(int(value), 63 - __builtin_clzll(__builtin_amdgcn_ballot_w64(true))));
}

// The register budget is stated as waves on each of a compute unit's four SIMDs, which hold up to eight.
template <class Kernel>
constexpr int waves_per_simd(int workgroups) {
  const int in_lds = int(lds_limit / sizeof(typename Kernel::Shared));
  return clamp(divide_up(divide_up(Kernel::threads, 64) * min(workgroups, in_lds), 4), 1, 8);
}

// A kernel's only argument, where the launch has put it. A copy would be loaded whole at the kernel's start,
// and would overflow the scalar registers.
template <class Kernel>
UNDULA_DEVICE const Kernel& argument() {
  return *static_cast<const Kernel*>((const void*)__builtin_amdgcn_kernarg_segment_ptr());
}

}  // namespace amd

// The index passes an optimization barrier, or all that follows from it would be hoisted out of a kernel's
// loops and fill the registers.
UNDULA_DEVICE int thread_index() {
  uint32_t index = __builtin_amdgcn_workitem_id_x();
  asm volatile("" : "+v"(index));
  __builtin_assume(index < 1024);
  return int(index);
}
UNDULA_DEVICE uint32_t workgroup_index() { return __builtin_amdgcn_workgroup_id_x(); }
UNDULA_DEVICE uint32_t workgroup_count() {
  return __builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x();
}

UNDULA_DEVICE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// A vote changes a word of LDS, whatever it held, so nothing has to clear it.
UNDULA_DEVICE bool barrier_any(bool vote) {
  __shared__ uint32_t word;
  const uint32_t before = __hip_atomic_load(&word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  barrier();
  if (vote) __hip_atomic_store(&word, before + 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  barrier();
  return __hip_atomic_load(&word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP) != before;
}

UNDULA_DEVICE int wave_width() { return 64; }
UNDULA_DEVICE int wave_index() { return __builtin_amdgcn_readfirstlane(thread_index() / 64); }
UNDULA_DEVICE WaveMask ballot(bool vote) { return __builtin_amdgcn_ballot_w64(vote); }
UNDULA_DEVICE bool wave_any(bool vote) { return ballot(vote) != 0; }

UNDULA_DEVICE void wave_sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

UNDULA_DEVICE int count_below(WaveMask mask) {
  return int(__builtin_amdgcn_mbcnt_hi(uint32_t(mask >> 32), __builtin_amdgcn_mbcnt_lo(uint32_t(mask), 0)));
}

template <class T>
UNDULA_DEVICE T shuffle(T value, int lane) {
  return amd::move_words(value, [lane](int word) { return __builtin_amdgcn_ds_bpermute(lane << 2, word); });
}

template <class T>
UNDULA_DEVICE T shuffle_xor(T value, int mask) {
  return shuffle(value, (thread_index() & 63) ^ mask);
}

template <class T>
UNDULA_DEVICE T shuffle_up(T value, int delta) {
  const int lane = thread_index() & 63;
  return shuffle(value, lane < delta ? lane : lane - delta);
}

template <class T>
UNDULA_DEVICE T wave_uniform(T value) {
  return amd::move_words(value, [](int word) { return __builtin_amdgcn_readfirstlane(word); });
}

UNDULA_DEVICE uint32_t wave_inclusive_sum(uint32_t value) {
  return amd::scan(value, [](uint32_t a, uint32_t b) { return a + b; });
}
UNDULA_DEVICE uint32_t wave_sum(uint32_t value) { return amd::from_last_lane(wave_inclusive_sum(value)); }
UNDULA_DEVICE uint32_t wave_max(uint32_t value) {
  return amd::from_last_lane(amd::scan(value, [](uint32_t a, uint32_t b) { return max(a, b); }));
}
UNDULA_DEVICE uint32_t wave_or(uint32_t value) {
  return amd::from_last_lane(amd::scan(value, [](uint32_t a, uint32_t b) { return a | b; }));
}

UNDULA_DEVICE uint32_t atomic_add(uint32_t* at, uint32_t value) {
  return __hip_atomic_fetch_add(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
UNDULA_DEVICE uint64_t atomic_add(uint64_t* at, uint64_t value) {
  return __hip_atomic_fetch_add(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
UNDULA_DEVICE uint32_t atomic_or(uint32_t* at, uint32_t value) {
  return __hip_atomic_fetch_or(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
UNDULA_DEVICE uint32_t atomic_max(uint32_t* at, uint32_t value) {
  return __hip_atomic_fetch_max(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T>
UNDULA_DEVICE T load_streaming(const T* from) {
  using Words = WordsOf<T, amd::Vector>;
  const auto* source = reinterpret_cast<const typename Words::Word*>(from);
  Words words;
  UNDULA_UNROLL
  for (int i = 0; i < Words::count; ++i) words.at[i] = __builtin_nontemporal_load(source + i);
  return bits_as<T>(words);
}

template <class T>
UNDULA_DEVICE void store_streaming(T* to, std::type_identity_t<T> value) {
  using Words = WordsOf<T, amd::Vector>;
  const auto words = bits_as<Words>(value);
  auto* target = reinterpret_cast<typename Words::Word*>(to);
  UNDULA_UNROLL
  for (int i = 0; i < Words::count; ++i) __builtin_nontemporal_store(words.at[i], target + i);
}

template <class T>
UNDULA_DEVICE T load_constant(const T* from) {
  return *from;
}

template <class T>
UNDULA_DEVICE T opaque(T value) {
  if constexpr (!std::is_pointer_v<T>) asm volatile("" : "+v"(value));
  return value;
}

// The copy goes through registers, and is finished on return.
template <class Word>
UNDULA_DEVICE void start_copy(Quad<Word>* to, const Quad<Word>* from) {
  *to = *from;
}
UNDULA_DEVICE void finish_copies() {}

// CDNA has no prefetch instruction.
UNDULA_DEVICE void prefetch(const void* /*at*/) {}

// LDS is static, so that the compiler's resource report covers it. A variant that is too large for a target
// is left empty there; `launch` refuses to run it. `Workgroups` is there for cmake/kernel_resources.py, which
// reads it from the kernel's name.
template <class Kernel, int Workgroups = min_workgroups_of<Kernel>>
__global__ __attribute__((amdgpu_flat_work_group_size(Kernel::threads, Kernel::threads),
                          amdgpu_waves_per_eu(amd::waves_per_simd<Kernel>(Workgroups),
                                              amd::waves_per_simd<Kernel>(max_workgroups_of<Kernel>)))) void
entry(const Kernel /*argument*/) {
  const Kernel& kernel = amd::argument<Kernel>();
  if constexpr (lds_bytes_of<Kernel> == 0) {
    typename Kernel::Shared nothing;
    kernel(nothing);
  } else if constexpr (lds_bytes_of<Kernel> <= amd::lds_limit) {
    __shared__ __attribute__((aligned(16))) typename Kernel::Shared shared;
    if constexpr (prepares<Kernel>) kernel.prepare(shared);
    kernel(shared);
  } else {
    __builtin_trap();
  }
}

template <class Kernel>
const void* entry_of() {
  return reinterpret_cast<const void*>(&entry<Kernel>);
}

}  // namespace undula::gpu
