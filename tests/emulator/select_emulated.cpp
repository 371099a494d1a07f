// The devices that gpu_test.hpp selects, on the test layer.
#include "tests/emulator/devices.hpp"
#include "tests/emulator/emulator.hpp"

namespace undula::gpu {

std::vector<int> test_devices() { return {played_gfx942, played_gfx950, played_h100}; }

void select_test_device(int device) {
  emulator::emulate(device == played_gfx942 ? gfx942 : device == played_gfx950 ? gfx950 : sm_90);
}

}  // namespace undula::gpu
