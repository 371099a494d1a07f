// runtime.hpp for a build without a GPU compiler: whatever needs a device fails with the reason.
#include "gpu/platform/kernel.hpp"

namespace undula::gpu {
namespace {

[[noreturn]] void refuse() { throw Failure(Fault::device, unavailable_reason()); }

}  // namespace

Platform platform() { return Platform::none; }

std::string unavailable_reason() {
  return "Undula was built without GPU support; build it with ROCm or the CUDA toolkit installed";
}

DeviceInfo device_info() { refuse(); }
int current_device() { refuse(); }
void set_device(int) { refuse(); }
int device_of(const void*) { return -1; }
void copy(void*, const void*, size_t, Queue) { refuse(); }
void fill(void*, uint8_t, size_t, Queue) { refuse(); }
void synchronize(Queue) { refuse(); }
bool capturing(Queue) { refuse(); }

namespace driver {

void* create(Resource, size_t) { refuse(); }
void destroy(Resource, void*) noexcept {}
void record(void*, Queue) { refuse(); }
void make_wait(void*, Queue) { refuse(); }
void wait_for(void*) { refuse(); }
bool has_run(void*) { refuse(); }
double seconds_between(void*, void*) { refuse(); }
void begin_capture(Queue) { refuse(); }
void* end_capture(Queue) { refuse(); }
void abandon_capture(Queue) noexcept {}
void replay(void*, Queue) { refuse(); }
void enqueue(const Launch&, Queue) { refuse(); }

}  // namespace driver
}  // namespace undula::gpu
