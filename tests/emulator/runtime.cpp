// runtime.hpp on the test layer. Work runs as it is enqueued. While a graph is recorded, the calls that a GPU
// refuses are refused.
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "tests/emulator/emulator.hpp"

namespace undula::gpu {
namespace {

constexpr size_t memory_bytes = size_t(8) << 30;
constexpr int device_count = 2;
thread_local int selected_device = 0;

using Work = std::function<void()>;
using Recording = std::vector<Work>;

struct Moment {
  bool timed;
  std::chrono::steady_clock::time_point time = {};
  int queries = 0;
  bool captured = false;  // last recorded into a graph, where the host cannot wait for it
};

struct Capture {
  std::set<Queue> queues;
  Recording recording;
};
thread_local std::optional<Capture> capture;

struct Allocation {
  size_t bytes;
  int device;
};

// Never destroyed, so that a static object may hold a buffer.
struct Allocations {
  std::mutex mutex;
  std::map<uintptr_t, Allocation, std::greater<>> by_address;
};
Allocations& allocations() {
  static auto* all = new Allocations;
  return *all;
}

void refuse_in_capture(bool condition, const char* action) {
  if (condition)
    throw Failure(Fault::device, std::string("cannot ") + action + " while a graph is being recorded");
}

void submit(Queue queue, Work work) {
  if (capturing(queue)) {
    capture->recording.push_back(std::move(work));
  } else {
    work();
  }
}

void* allocate(size_t bytes, bool on_device) {
  refuse_in_capture(capture.has_value(), "allocate");
  void* memory = nullptr;
  if (bytes > memory_bytes || posix_memalign(&memory, 256, bytes) != 0) {
    throw Failure(Fault::memory, "cannot allocate " + std::to_string(bytes) + " bytes of GPU memory");
  }
  emulator::fill_with_poison(memory, bytes);
  const std::scoped_lock lock(allocations().mutex);
  if (on_device) allocations().by_address[reinterpret_cast<uintptr_t>(memory)] = {bytes, selected_device};
  return memory;
}

void release(void* memory) {
  const std::scoped_lock lock(allocations().mutex);
  allocations().by_address.erase(reinterpret_cast<uintptr_t>(memory));
  std::free(memory);
}

Moment& moment(void* event) { return *static_cast<Moment*>(event); }

}  // namespace

Platform platform() { return Platform::emulated; }
std::string unavailable_reason() { return ""; }

DeviceInfo device_info() {
  const Config model = emulator::model();
  return {"CPU test layer", std::string(model.name), 2, model.lds_bytes, model.wave_width, memory_bytes};
}

int current_device() { return selected_device; }

void set_device(int device) {
  if (device < 0 || device >= device_count)
    throw Failure(Fault::device, "there is no GPU " + std::to_string(device));
  selected_device = device;
}

int device_of(const void* pointer) {
  const std::scoped_lock lock(allocations().mutex);
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const auto below = allocations().by_address.lower_bound(address);
  if (below == allocations().by_address.end()) return -1;
  return address - below->first < below->second.bytes ? below->second.device : -1;
}

void copy(void* to, const void* from, size_t bytes, Queue queue) {
  if (bytes != 0) submit(queue, [=] { std::memcpy(to, from, bytes); });
}

void fill(void* to, uint8_t byte, size_t bytes, Queue queue) {
  if (bytes != 0) submit(queue, [=] { std::memset(to, byte, bytes); });
}

void synchronize(Queue queue) { refuse_in_capture(capturing(queue), "wait"); }
bool capturing(Queue queue) { return capture && capture->queues.contains(queue); }

namespace driver {

void* create(Resource kind, size_t bytes) {
  if (kind == Resource::device_memory || kind == Resource::pinned_memory) {
    return allocate(bytes, kind == Resource::device_memory);
  }
  // A queue needs only an address of its own.
  return new Moment{kind == Resource::timed_event};
}

void destroy(Resource kind, void* handle) noexcept {
  if (kind == Resource::device_memory || kind == Resource::pinned_memory) {
    release(handle);
  } else if (kind == Resource::graph) {
    delete static_cast<Recording*>(handle);
  } else {
    delete &moment(handle);
  }
}

void record(void* event, Queue queue) {
  moment(event).captured = capturing(queue);
  moment(event).queries = 0;
  moment(event).time = std::chrono::steady_clock::now();
}

// Waiting for an event of the graph draws a queue into the graph.
void make_wait(void* event, Queue queue) {
  if (capture && moment(event).captured) capture->queues.insert(queue);
}

void wait_for(void* event) {
  if (moment(event).captured)
    throw Failure(Fault::device, "cannot wait for an event that was recorded into a graph");
}

// The first answers are no, so that callers also take the paths of a host that runs ahead of its GPU.
bool has_run(void* event) { return ++moment(event).queries > 3; }

double seconds_between(void* start, void* end) {
  if (!moment(start).timed || !moment(end).timed)
    throw Failure(Fault::device, "an untimed event has no time");
  return std::chrono::duration<double>(moment(end).time - moment(start).time).count();
}

void begin_capture(Queue queue) {
  if (queue == nullptr) throw Failure(Fault::device, "the default stream cannot be recorded");
  refuse_in_capture(capture.has_value(), "record another");
  capture.emplace().queues.insert(queue);
}

void* end_capture(Queue /*queue*/) {
  auto* recording = new Recording(std::move(capture.value().recording));
  capture.reset();
  return recording;
}

void abandon_capture(Queue /*queue*/) noexcept { capture.reset(); }

void replay(void* graph, Queue queue) {
  for (const Work& work : *static_cast<Recording*>(graph)) submit(queue, work);
}

void enqueue(const Launch& launch, Queue queue) {
  require_lds(launch, emulator::model().lds_bytes);
  const auto* kernel = static_cast<const char*>(launch.kernel);
  submit(queue, [launch, arguments = std::vector<char>(kernel, kernel + launch.kernel_bytes)] {
    Launch saved = launch;
    saved.kernel = arguments.data();
    emulator::run(saved);
  });
}

}  // namespace driver
}  // namespace undula::gpu
