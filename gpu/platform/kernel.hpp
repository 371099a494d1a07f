// The part of the kernel interface that is the same for every compiler.
#pragma once

#include <type_traits>

#include "core/portable.hpp"
#include "gpu/platform/configs.hpp"

namespace undula::gpu {

constexpr size_t smallest_lds_bytes = gfx942.lds_bytes;
constexpr size_t largest_lds_bytes = sm_90.lds_bytes;

struct NoShared {};

// Four values that move in 16-byte accesses.
template <class T>
struct alignas(16) Quad {
  T at[4];
};

template <class Kernel>
constexpr size_t lds_bytes_of = std::is_empty_v<typename Kernel::Shared> ? 0
                                                                         : sizeof(typename Kernel::Shared);

template <class Kernel, class = void>
inline constexpr int min_workgroups_of = 1;
template <class Kernel>
inline constexpr int min_workgroups_of<Kernel, std::void_t<decltype(Kernel::min_workgroups)>> =
    Kernel::min_workgroups;

template <class Kernel, class = void>
inline constexpr int max_workgroups_of = 32;
template <class Kernel>
inline constexpr int max_workgroups_of<Kernel, std::void_t<decltype(Kernel::max_workgroups)>> =
    Kernel::max_workgroups;

template <class Kernel, class = void>
inline constexpr bool prepares = false;
template <class Kernel>
inline constexpr bool prepares<Kernel, std::void_t<decltype(&Kernel::prepare)>> = true;

template <class Kernel, class = void>
inline constexpr bool may_be_idle = false;
template <class Kernel>
inline constexpr bool may_be_idle<Kernel, std::void_t<decltype(&Kernel::is_idle)>> = true;

// The unsigned integer as wide as T.
template <class T>
using BitsOf = std::conditional_t<
    sizeof(T) == 8, uint64_t,
    std::conditional_t<sizeof(T) == 4, uint32_t, std::conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>>;

// T as the words that a memory instruction moves: one integer, or 16-byte vectors for a Quad.
template <class T, class Vector>
struct WordsOf {
  static_assert(sizeof(T) <= 8 ? alignof(T) == sizeof(T) : alignof(T) == 16);
  using Word = std::conditional_t<(sizeof(T) > 8), Vector, BitsOf<T>>;
  static constexpr int count = int(divide_up(sizeof(T), size_t(16)));
  Word at[count];
};

namespace driver {

struct Launch {
  const void* entry;
  const void* kernel;
  size_t kernel_bytes;
  uint32_t workgroups;
  int threads;
  size_t lds_bytes;
};

void enqueue(const Launch& launch, Queue queue);

inline void require_lds(const Launch& launch, size_t limit) {
  if (launch.lds_bytes <= limit) return;
  throw Failure(Fault::device, "a kernel needs " + std::to_string(launch.lds_bytes) +
                                   " bytes of LDS, and this GPU has " + std::to_string(limit));
}

}  // namespace driver
}  // namespace undula::gpu
