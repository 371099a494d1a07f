// The devices that a GPU test runs on. The test layer plays three, each with its wave width, its LDS and its
// config.
#pragma once

#include <vector>

namespace undula::gpu {

enum TestDevice : int { present_gpu, played_gfx942, played_gfx950, played_h100 };
constexpr const char* test_device_names[] = {"gpu", "gfx942", "gfx950", "h100"};

// A program with the test layer has the three played devices, and any other has the present GPU.
std::vector<int> test_devices();
void select_test_device(int device);

}  // namespace undula::gpu
