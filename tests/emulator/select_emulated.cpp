// The device that gpu_test.hpp selects, on the CPU layer.
#include <vector>

#include "tests/emulator/emulator.hpp"

namespace undula::gpu {

std::vector<int> test_widths() { return {32, 64}; }

void select_test_device(int wave_width, size_t lds_bytes) {
  constexpr size_t h100_lds_bytes = size_t(227) << 10;
  if (lds_bytes == 0) lds_bytes = wave_width == 32 ? h100_lds_bytes : smallest_lds_bytes;
  emulator::emulate({wave_width, lds_bytes});
}

}  // namespace undula::gpu
