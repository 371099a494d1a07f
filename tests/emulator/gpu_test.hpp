// Tests that run on the CPU layer at both wave widths in one program, and on the GPU in another.
//
//   UNDULA_GPU_SUITE(Scan);
//   TEST_P(Scan, SumsEveryThread) { ... }
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "gpu/platform/runtime.hpp"

namespace undula::gpu {

// 32 and 64 on the CPU layer; on a GPU only 0, for the width that it has.
std::vector<int> test_widths();
// The CPU layer takes an H100's LDS with 32 lanes, and an MI300X's with 64, unless `lds_bytes` is given.
// A GPU stays as it is.
void select_test_device(int wave_width, size_t lds_bytes = 0);

class GpuTest : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (!available()) GTEST_SKIP() << unavailable_reason();
    select_test_device(GetParam());
  }
};

inline std::string width_name(const testing::TestParamInfo<int>& width) {
  return width.param == 0 ? "gpu" : "wave" + std::to_string(width.param);
}

template <class T>
Buffer to_device(const std::vector<T>& values) {
  Buffer buffer(values.size() * sizeof(T));
  copy(buffer.data(), values.data(), buffer.size(), nullptr);
  synchronize(nullptr);
  return buffer;
}

template <class T>
std::vector<T> to_host(const Buffer& buffer, Queue queue = nullptr) {
  std::vector<T> values(buffer.size() / sizeof(T));
  copy(values.data(), buffer.data(), values.size() * sizeof(T), queue);
  synchronize(queue);
  return values;
}

}  // namespace undula::gpu

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a class name.
#define UNDULA_GPU_SUITE(Name)                   \
  class Name : public ::undula::gpu::GpuTest {}; \
  INSTANTIATE_TEST_SUITE_P(, Name, testing::ValuesIn(::undula::gpu::test_widths()), ::undula::gpu::width_name)
// NOLINTEND(bugprone-macro-parentheses)
