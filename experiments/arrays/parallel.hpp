// Loops over samples, written once for both processors. A functor's `operator()(first, last)` handles a run
// of positions: a long one on the CPU, and one position on the GPU. A functor with a `Sum` returns it.
#pragma once

#include <vector>

#include "gpu/platform/runtime.hpp"

#include "core/portable.hpp"

namespace undula::experiments {

constexpr uint32_t partial_sums = 1024;

// These only enqueue. parallel.hip lists the functors that they take.
template <class Work>
void each_on_device(const Work& work, uint64_t count, gpu::Queue queue);
// `sums` is device memory for 1 + partial_sums of them, and the total is the first.
template <class Work>
void sum_on_device(const Work& work, uint64_t count, typename Work::Sum* sums, gpu::Queue queue);

constexpr uint64_t host_run = 1 << 15;

template <class Work>
void each_on_host(const Work& work, uint64_t count, [[maybe_unused]] int threads) {
#ifdef _OPENMP  // parallel.hip is compiled without it, and has no use for this
#pragma omp parallel for schedule(static) num_threads(threads) if (count > host_run)
#endif
  for (uint64_t first = 0; first < count; first += host_run) work(first, min(first + host_run, count));
}

// The sum has the same bits at any number of threads.
template <class Work>
typename Work::Sum sum_on_host(const Work& work, uint64_t count, int threads) {
  std::vector<typename Work::Sum> sums(divide_up(count, host_run));
  each_on_host([&](uint64_t first, uint64_t last) { sums[first / host_run] = work(first, last); }, count,
               threads);
  typename Work::Sum total;
  for (const auto& sum : sums) total.add(sum);
  return total;
}

template <class Work>
typename Work::Sum fetch_sum_on_device(const Work& work, uint64_t count) {
  typename Work::Sum total;
  const gpu::Buffer sums((1 + partial_sums) * sizeof total);
  sum_on_device(work, count, sums.as<typename Work::Sum>(), nullptr);
  gpu::copy(&total, sums.data(), sizeof total, nullptr);
  gpu::synchronize(nullptr);
  return total;
}

}  // namespace undula::experiments
