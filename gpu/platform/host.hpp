// device.hpp for a host compiler. With UNDULA_EMULATED, kernels run on the test layer, which defines
// what `host` declares. Without it they are only parsed, for a build that has no GPU compiler.
#pragma once

#include <utility>
#include <vector>

#include "gpu/platform/kernel.hpp"

#define UNDULA_DEVICE inline
#define UNDULA_DEVICE_TABLE static const

namespace undula::gpu {

using WaveMask = uint64_t;

namespace host {

using Entry = void (*)(const void* kernel, void* lds);

// The thread that is running.
struct Position {
  int thread, wave_width;
  uint32_t workgroup, workgroups;
};
extern Position position;

// The caller's line. Lanes that meet from different lines have diverged.
struct Site {
  explicit Site(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line) {}
  const char* file;
  int line;
};

enum class Meeting { exit, barrier, sync, ballot, shuffle, uniform, inclusive_sum, sum, max, bit_or };

// Waits for the other lanes of the wave, or at a barrier of the workgroup, and gives this lane's result.
uint64_t meet(Meeting meeting, uint64_t value, int source_lane, Site site);
// Lets the layer notice a thread that spins on a word which no other thread gets to change.
void count_atomic();

inline int lane() { return position.thread & (position.wave_width - 1); }

template <class T>
T exchange(Meeting meeting, T value, int source_lane, Site site) {
  return bits_as<T>(BitsOf<T>(meet(meeting, bits_as<BitsOf<T>>(value), source_lane, site)));
}

template <class T>
T replace(T* at, T value) {
  count_atomic();
  const T old = *at;
  *at = value;
  return old;
}

}  // namespace host

inline int thread_index() { return host::position.thread; }
inline uint32_t workgroup_index() { return host::position.workgroup; }
inline uint32_t workgroup_count() { return host::position.workgroups; }
inline int wave_width() { return host::position.wave_width; }
inline int wave_index() { return thread_index() >> (wave_width() == 64 ? 6 : 5); }
inline int count_below(WaveMask mask) { return count_ones(mask & ((WaveMask(1) << host::lane()) - 1)); }

inline bool barrier_any(bool vote, host::Site site = host::Site()) {
  return host::meet(host::Meeting::barrier, uint64_t(vote), 0, site) != 0;
}
inline void barrier(host::Site site = host::Site()) { barrier_any(false, site); }
inline void wave_sync(host::Site site = host::Site()) { host::meet(host::Meeting::sync, 0, 0, site); }
inline WaveMask ballot(bool vote, host::Site site = host::Site()) {
  return host::meet(host::Meeting::ballot, uint64_t(vote), 0, site);
}
inline bool wave_any(bool vote, host::Site site = host::Site()) { return ballot(vote, site) != 0; }

template <class T>
T shuffle(T value, int lane, host::Site site = host::Site()) {
  return host::exchange(host::Meeting::shuffle, value, lane & (wave_width() - 1), site);
}

template <class T>
T shuffle_xor(T value, int mask, host::Site site = host::Site()) {
  return shuffle(value, host::lane() ^ mask, site);
}

template <class T>
T shuffle_up(T value, int delta, host::Site site = host::Site()) {
  return shuffle(value, host::lane() < delta ? host::lane() : host::lane() - delta, site);
}

template <class T>
T wave_uniform(T value, host::Site site = host::Site()) {
  return host::exchange(host::Meeting::uniform, value, 0, site);
}

inline uint32_t wave_inclusive_sum(uint32_t value, host::Site site = host::Site()) {
  return host::exchange(host::Meeting::inclusive_sum, value, 0, site);
}
inline uint32_t wave_sum(uint32_t value, host::Site site = host::Site()) {
  return host::exchange(host::Meeting::sum, value, 0, site);
}
inline uint32_t wave_max(uint32_t value, host::Site site = host::Site()) {
  return host::exchange(host::Meeting::max, value, 0, site);
}
inline uint32_t wave_or(uint32_t value, host::Site site = host::Site()) {
  return host::exchange(host::Meeting::bit_or, value, 0, site);
}

// One thread runs at a time, so plain accesses are atomic.
inline uint32_t atomic_add(uint32_t* at, uint32_t value) { return host::replace(at, *at + value); }
inline uint64_t atomic_add(uint64_t* at, uint64_t value) { return host::replace(at, *at + value); }
inline uint32_t atomic_or(uint32_t* at, uint32_t value) { return host::replace(at, *at | value); }
inline uint32_t atomic_max(uint32_t* at, uint32_t value) { return host::replace(at, max(*at, value)); }

template <class T>
T load_streaming(const T* from) {
  return *from;
}

template <class T>
void store_streaming(T* to, std::type_identity_t<T> value) {
  *to = value;
}

template <class T>
T load_constant(const T* from) {
  return *from;
}

template <class T>
T opaque(T value) {
  return value;
}

// A copy lands only when its thread waits for it.
namespace host {
inline std::vector<std::pair<void*, const void*>> copies[1024];
}

template <class Word>
inline void start_copy(Quad<Word>* to, const Quad<Word>* from) {
  // A GPU would fault.
  if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % 16 != 0) __builtin_trap();
  host::copies[thread_index()].emplace_back(to, from);
}

inline void finish_copies() {
  for (const auto& [to, from] : host::copies[thread_index()]) __builtin_memcpy(to, from, 16);
  host::copies[thread_index()].clear();
}

inline void prefetch(const void* /*at*/) {}

template <class Kernel>
const void* entry_of() {
#ifdef UNDULA_EMULATED
  static constexpr host::Entry entry = [](const void* kernel, void* lds) {
    const Kernel& arguments = *static_cast<const Kernel*>(kernel);
    auto& shared = *static_cast<typename Kernel::Shared*>(lds);
    if constexpr (prepares<Kernel>) arguments.prepare(shared);
    arguments(shared);
  };
  return static_cast<const void*>(&entry);
#else
  return nullptr;
#endif
}

}  // namespace undula::gpu
