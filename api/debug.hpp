// What UNDULA_DEBUG prints to standard error: 1, each stream; 2, also each GPU plan's stages and memory.
#pragma once

#include <string_view>

#include "gpu/plan.hpp"

namespace undula::api {

struct StreamReport {
  std::string_view action, backend;
  Codec codec;
  bool chosen_by_auto;
  Shape shape;
  SampleType type;
  uint32_t blocks;
  uint64_t stream_bytes;
};

void report_stream(const StreamReport& report);
void report_device_plan(const gpu::Plan& plan, std::string_view tuning_source);

}  // namespace undula::api
