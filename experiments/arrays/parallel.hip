#include "experiments/arrays/gather.hpp"
#include "experiments/arrays/parallel.hpp"
#include "experiments/arrays/small_float.hpp"
#include "experiments/arrays/sums.hpp"
#include "gpu/platform/device.hpp"

namespace undula::experiments {
namespace {

constexpr int workgroup_threads = 256;

template <class Visit>
UNDULA_DEVICE void visit_positions(uint64_t count, Visit visit) {
  const uint64_t stride = uint64_t(gpu::workgroup_count()) * workgroup_threads;
  for (uint64_t at = uint64_t(gpu::workgroup_index()) * workgroup_threads + gpu::thread_index(); at < count;
       at += stride)
    visit(at);
}

template <class Work>
struct EachKernel {
  static constexpr int threads = workgroup_threads;
  using Shared = gpu::NoShared;
  Work work;
  uint64_t count;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    visit_positions(count, [&](uint64_t at) { work(at, at + 1); });
  }
};

// This kernel leaves one sum for each workgroup.
template <class Work>
struct SumKernel {
  using Sum = typename Work::Sum;
  static constexpr int threads = workgroup_threads;
  struct Bits {
    uint64_t words[sizeof(Sum) / 8];
  };
  struct Shared {
    Bits sums[threads];
  };
  Work work;
  uint64_t count;
  Sum* sums;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const int thread = gpu::thread_index();
    Sum sum;
    visit_positions(count, [&](uint64_t at) { sum.add(work(at, at + 1)); });
    for (int half = threads / 2; half > 0; half /= 2) {
      if (thread >= half && thread < 2 * half) shared.sums[thread] = __builtin_bit_cast(Bits, sum);
      gpu::barrier();
      if (thread < half) sum.add(__builtin_bit_cast(Sum, shared.sums[thread + half]));
    }
    if (thread == 0) sums[gpu::workgroup_index()] = sum;
  }
};

template <class Part>
struct Partials {
  using Sum = Part;
  const Sum* sums;

  UNDULA_DEVICE Sum operator()(uint64_t first, uint64_t /*last*/) const { return sums[first]; }
};

uint32_t workgroups_for(uint64_t count, uint32_t most) {
  return uint32_t(clamp<uint64_t>(divide_up<uint64_t>(count, uint64_t(8) * workgroup_threads), 1, most));
}

}  // namespace

template <class Work>
void each_on_device(const Work& work, uint64_t count, gpu::Queue queue) {
  gpu::launch(EachKernel<Work>{work, count}, workgroups_for(count, 1 << 20), queue);
}

template <class Work>
void sum_on_device(const Work& work, uint64_t count, typename Work::Sum* sums, gpu::Queue queue) {
  const uint32_t workgroups = workgroups_for(count, partial_sums);
  gpu::launch(SumKernel<Work>{work, count, sums + 1}, workgroups, queue);
  gpu::launch(SumKernel<Partials<typename Work::Sum>>{{sums + 1}, workgroups, sums}, 1, queue);
}

template void each_on_device(const Gather&, uint64_t, gpu::Queue);
template void each_on_device(const Narrow&, uint64_t, gpu::Queue);
template void each_on_device(const Widen&, uint64_t, gpu::Queue);
template void sum_on_device(const FindLargest&, uint64_t, Largest*, gpu::Queue);
template void sum_on_device(const HashWords&, uint64_t, Hash*, gpu::Queue);
template void sum_on_device(const Compare<float, float>&, uint64_t, ErrorSums<double>*, gpu::Queue);

}  // namespace undula::experiments
