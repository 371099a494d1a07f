#include "api/debug.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "api/options.hpp"
#include "api/solutions.hpp"

namespace undula::api {
namespace {

long debug_level() {
  static const long level = [] {
    const char* text = std::getenv("UNDULA_DEBUG");
    return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  }();
  return level;
}

// Batches and search passes repeat their stages, so each is shown once, with its number of launches.
void report_stages(const char* direction, std::span<const gpu::Stage> stages) {
  for (const gpu::Stage& stage : stages) {
    const auto same = [&](const gpu::Stage& other) {
      return other.name == stage.name && other.variant == stage.variant &&
             other.workgroups == stage.workgroups;
    };
    if (&*std::ranges::find_if(stages, same) != &stage) continue;
    std::fprintf(stderr,
                 "undula:   %s %-10s %-18s %td x %u workgroups of %u, LDS %zu bytes, scratch %zu bytes\n",
                 direction, stage.name.c_str(), stage.variant.c_str(), std::ranges::count_if(stages, same),
                 stage.workgroups, stage.threads, stage.lds_bytes, stage.scratch_bytes);
  }
}

}  // namespace

void report_stream(const StreamReport& report) {
  if (debug_level() < 1) return;
  const double raw_bytes = double(sample_count(report.shape)) * sample_bytes(report.type);
  const std::string what = std::string(report.action) + " on " + std::string(report.backend) + ", codec " +
                           std::string(name_of(report.codec)) + (report.chosen_by_auto ? " (auto)" : "") +
                           ", shape " + shape_text(report.shape) + " " + std::string(name_of(report.type));
  std::fprintf(stderr, "undula: %s, %u blocks, %" PRIu64 " bytes, ratio %.2f\n", what.c_str(), report.blocks,
               report.stream_bytes, raw_bytes / double(report.stream_bytes));
}

void report_device_plan(const gpu::Plan& plan, std::string_view tuning_source) {
  if (debug_level() < 2) return;
  std::fprintf(stderr, "undula: GPU plan, %zu bytes of device memory, %s (%s)\n", plan.scratch_bytes(),
               text_of(plan.tuning()).c_str(), std::string(tuning_source).c_str());
  report_stages("encode", plan.encode_stages());
  report_stages("decode", plan.decode_stages());
}

}  // namespace undula::api
