// Tests that run on the test layer as each of its three devices in one program, and on the GPU in another.
//
//   UNDULA_GPU_SUITE(Scan);
//   TEST_P(Scan, SumsEveryThread) { ... }
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "gpu/platform/runtime.hpp"
#include "tests/emulator/devices.hpp"

namespace undula::gpu {

class GpuTest : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (!available()) GTEST_SKIP() << unavailable_reason();
    select_test_device(GetParam());
  }
};

inline std::string device_name(const testing::TestParamInfo<int>& device) {
  return test_device_names[device.param];
}

inline bool has_second_device() {
  try {
    const DeviceScope scope(1);
    return available();
  } catch (const Failure&) {
    return false;
  }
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
#define UNDULA_GPU_SUITE(Name)                                                       \
  class Name : public ::undula::gpu::GpuTest {};                                     \
  INSTANTIATE_TEST_SUITE_P(, Name, testing::ValuesIn(::undula::gpu::test_devices()), \
                           ::undula::gpu::device_name)
// NOLINTEND(bugprone-macro-parentheses)
