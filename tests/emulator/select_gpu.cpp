// The device that gpu_test.hpp selects, on a GPU.
#include <cstddef>
#include <vector>

namespace undula::gpu {

std::vector<int> test_widths() { return {0}; }
void select_test_device(int /*wave_width*/, size_t /*lds_bytes*/) {}

}  // namespace undula::gpu
