#include "experiments/support/machine.hpp"

#include <omp.h>

#include <chrono>
#include <fstream>

#include "gpu/platform/runtime.hpp"

namespace undula::experiments {
namespace {

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos && !line.ends_with("unknown"))
      return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace

std::string why_no_gpu() {
  static const std::string reason = gpu::unavailable_reason();
  return reason;
}

bool has_gpu() { return why_no_gpu().empty(); }

std::string device_name(bool on_device) {
  static const std::string processor = processor_name();
  if (!on_device) return processor;
  static const std::string gpu = gpu::device_info().name;
  return gpu;
}

int thread_count(int threads) { return threads > 0 ? threads : omp_get_max_threads(); }

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace undula::experiments
