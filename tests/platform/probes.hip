#include "tests/platform/probes.hpp"

#include "gpu/prefix_sum.hpp"

namespace undula::gpu::probes {
namespace {

template <int Threads>
struct WaveOperations {
  static constexpr int threads = Threads;
  struct Shared {
    uint32_t values[Threads];
  };
  const uint32_t* values;
  WaveResults* results;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const uint32_t index = workgroup_index() * threads + thread_index();
    const uint32_t value = load_constant(values + index);
    WaveResults& result = results[index];
    result.lane = lane_index();
    result.wave = wave_index();
    result.width = wave_width();
    result.group = workgroup_index();
    result.groups = workgroup_count();
    exchange(value, result);
    shared.values[thread_index()] = value;
    wave_sync();
    result.neighbour = shared.values[thread_index() ^ 31];
  }

  static UNDULA_DEVICE void exchange(uint32_t value, WaveResults& result) {
    const WaveMask odd = ballot((value & 1) != 0);
    result.ballot = odd;
    result.below = count_below(odd);
    result.any = uint32_t(wave_any(value % 61 == 0));
    result.shuffled = shuffle(value, int(value % 32));
    result.shuffled_wide = shuffle(uint64_t(value) << 31, 7);
    result.uniform_wide = wave_uniform(result.shuffled_wide);
    result.shuffled_xor = bits_as<uint32_t>(shuffle_xor(bits_as<float>(value), 21));
    result.shuffled_up = shuffle_up(value, 3);
    result.inclusive_sum = wave_inclusive_sum(value);
    result.sum = wave_sum(value);
    result.max = wave_max(value);
    result.bit_or = wave_or(value & value >> 7 & value >> 13 & value >> 17);
  }
};

template <int Threads>
struct ScanTwice {
  static constexpr int threads = Threads;
  static constexpr int min_workgroups = 2;
  using Shared = ScanShared<Threads>;
  const uint32_t* values;
  ScanResults* results;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const uint32_t index = workgroup_index() * threads + thread_index();
    const Scanned first = workgroup_exclusive_sum(shared, values[index]);
    const Scanned second = workgroup_exclusive_sum(shared, values[index] >> 20);
    const bool any = barrier_any(thread_index() == threads - 3);
    const bool none = barrier_any(false);
    results[index] = {first.before, first.total, second.before, second.total, uint32_t(any), uint32_t(none)};
  }
};

struct Atomics {
  static constexpr int threads = 256;
  struct Shared {
    uint32_t sum;
  };
  const uint32_t* values;
  Counters* counters;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const uint32_t value = values[workgroup_index() * threads + thread_index()];
    if (thread_index() == 0) shared.sum = 0;
    atomic_add(&counters->wide_sum, uint64_t(value));
    atomic_add(&counters->tickets, atomic_add(&counters->sum, 1U));
    atomic_or(&counters->bits, 1U << (value % 29));
    atomic_max(&counters->max, value);
    if (wave_index() > 1) return;
    barrier();
    if (thread_index() < 64) atomic_add(&shared.sum, value);
    barrier();
    if (thread_index() == 0) atomic_add(&counters->lds_sum, shared.sum);
  }
};

UNDULA_DEVICE_TABLE Quad<float> addends = {{0.5F, 1.5F, 2.5F, 3.5F}};

template <int Quads>
struct ReverseQuads {
  static constexpr int threads = 256;
  struct Shared {
    Quad<float> quads[Quads];
  };
  const Quad<float>* from;
  Quad<float>* to;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    prefetch(from + thread_index());
    for (int i = thread_index(); i < Quads; i += threads) shared.quads[i] = load_streaming(from + i);
    barrier();
    for (int i = thread_index(); i < Quads; i += threads) {
      Quad<float> quad = shared.quads[Quads - 1 - i];
      quad.at[0] += load_constant(&addends.at[i % 4]);
      store_streaming(to + i, quad);
    }
  }
};

struct Arithmetic {
  static constexpr int threads = 32;
  using Shared = NoShared;
  const float* operands;
  float* results;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    if (thread_index() != 0) return;
    const float a = load_streaming(operands), b = operands[1], c = operands[2];
    store_streaming(results, a * b + c);
    results[1] = fma(a, b, c);
    results[2] = a / b;
    results[3] = __builtin_sqrtf(a);
  }
};

struct Mistaken {
  static constexpr int threads = 128;
  struct Shared {
    uint32_t words[threads];
  };
  Mistake mistake;
  uint32_t* results;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const int thread = thread_index();
    if (mistake != Mistake::stale_lds) shared.words[thread] = 1;
    if (mistake == Mistake::divergent_ballot && thread % 2 == 0) ballot(true);
    if (mistake == Mistake::two_barriers && thread < 64) barrier();
    if (mistake == Mistake::two_barriers && thread >= 64) barrier();
    if (mistake == Mistake::not_uniform) wave_uniform(thread);
    while (mistake == Mistake::spin && atomic_or(results, 0U) != 1) continue;
    if (mistake != Mistake::no_wave_sync) wave_sync();
    results[workgroup_index() * threads + thread] =
        shared.words[thread ^ (mistake == Mistake::no_barrier ? 64 : 1)];
  }
};

template <template <int> class Kernel, class Results>
void launch_sized(int threads, uint32_t groups, const uint32_t* values, Results* results) {
  if (threads == 32) launch(Kernel<32>{values, results}, groups, nullptr);
  if (threads == 96) launch(Kernel<96>{values, results}, groups, nullptr);
  if (threads == 256) launch(Kernel<256>{values, results}, groups, nullptr);
  if (threads == 1024) launch(Kernel<1024>{values, results}, groups, nullptr);
}

}  // namespace

void wave_operations(int threads, uint32_t groups, const uint32_t* values, WaveResults* results) {
  launch_sized<WaveOperations>(threads, groups, values, results);
}

void scan_twice(int threads, uint32_t groups, const uint32_t* values, ScanResults* results) {
  launch_sized<ScanTwice>(threads, groups, values, results);
}

void atomics(uint32_t groups, const uint32_t* values, Counters* counters) {
  launch(Atomics{values, counters}, groups, nullptr);
}

void reverse_quads(bool large, const Quad<float>* from, Quad<float>* to, Queue queue) {
  if (large) return launch(ReverseQuads<8192>{from, to}, 1, queue);
  launch(ReverseQuads<1024>{from, to}, 1, queue);
}

void arithmetic(const float* operands, float* results) { launch(Arithmetic{operands, results}, 1, nullptr); }

void make_mistake(Mistake mistake, uint32_t groups, uint32_t* results) {
  launch(Mistaken{mistake, results}, groups, nullptr);
}

}  // namespace undula::gpu::probes
