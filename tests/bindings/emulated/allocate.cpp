// Device memory of the test layer, for cupy.py.
#include "gpu/platform/runtime.hpp"

namespace driver = undula::gpu::driver;

extern "C" __attribute__((visibility("default"))) void* emulated_allocate(size_t bytes) {
  return driver::create(driver::Resource::device_memory, bytes);
}

extern "C" __attribute__((visibility("default"))) void emulated_free(void* memory) {
  driver::destroy(driver::Resource::device_memory, memory);
}
