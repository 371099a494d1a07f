#include "experiments/metrics/timing.hpp"

#include <algorithm>

#include "experiments/support/machine.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::experiments {
namespace {

using Call = std::function<std::optional<double>()>;

constexpr double budget_seconds = 0.5;  // for the repeats

std::vector<double> device_seconds(const Call& call, size_t calls) {
  std::vector<gpu::Event> events(calls + 1);
  for (size_t i = 0; i <= calls; ++i) {
    if (i > 0) call();
    events[i].record(nullptr);
  }
  std::vector<double> seconds(calls);
  for (size_t i = 0; i < calls; ++i) seconds[i] = events[i + 1].seconds_since(events[i]);
  return seconds;
}

std::vector<double> host_seconds(const Call& call, size_t calls) {
  std::vector<double> seconds(calls);
  for (double& time : seconds) {
    const double start = seconds_now();
    const std::optional<double> own = call();
    time = own.value_or(seconds_now() - start);
  }
  return seconds;
}

}  // namespace

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double Timer::median_seconds(const Call& call) const {
  const auto measure = on_device ? device_seconds : host_seconds;
  const double first = measure(call, 1)[0];
  // A first call on a GPU may load its kernels, so it never stands for the others.
  if (repeats == 0 || (first > budget_seconds && !on_device)) return first;
  const double affordable = std::max(budget_seconds / first, on_device ? 11.0 : 1.0);
  return median(measure(call, size_t(std::min(affordable, double(repeats)))));
}

}  // namespace undula::experiments
