// The device that gpu_test.hpp selects, on a GPU.
#include "tests/emulator/devices.hpp"

namespace undula::gpu {

std::vector<int> test_devices() { return {present_gpu}; }
void select_test_device(int /*device*/) {}

}  // namespace undula::gpu
