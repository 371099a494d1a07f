// runtime.hpp on HIP or CUDA. The two runtimes differ in their prefix, and in what the first section holds.
#include <sstream>

#include "gpu/platform/kernel.hpp"

#ifdef __CUDACC__
#define VENDOR(name) cuda##name
#else
#include <hip/hip_runtime.h>
#define VENDOR(name) hip##name
#endif

namespace undula::gpu {
namespace {

using Status = VENDOR(Error_t);
constexpr Status success = VENDOR(Success);

VENDOR(Stream_t) as_stream(Queue queue) { return static_cast<VENDOR(Stream_t)>(queue); }
VENDOR(Event_t) as_event(void* event) { return static_cast<VENDOR(Event_t)>(event); }
VENDOR(GraphExec_t) as_graph(void* graph) { return static_cast<VENDOR(GraphExec_t)>(graph); }

// Also clears the runtime's last error, which the caller's own code would otherwise find later.
bool failed(Status status) {
  if (status != success) static_cast<void>(VENDOR(GetLastError)());
  return status != success;
}

void require(Status status, const char* action) {
  if (!failed(status)) return;
  int devices = 0;
  if (failed(VENDOR(GetDeviceCount)(&devices)) || devices == 0) require_device();
  throw Failure(Fault::device,
                std::string("the GPU could not ") + action + ": " + VENDOR(GetErrorString)(status));
}

#ifdef __CUDACC__

constexpr Platform this_platform = Platform::cuda;
constexpr const char* vendor_name = "NVIDIA";
using Properties = cudaDeviceProp;

int attribute(cudaDeviceAttr which) {
  int value = 0;
  require(cudaDeviceGetAttribute(&value, which, current_device()), "describe itself");
  return value;
}

std::string architecture() {
  return "sm_" + std::to_string(attribute(cudaDevAttrComputeCapabilityMajor) * 10 +
                                attribute(cudaDevAttrComputeCapabilityMinor));
}

// Later GPUs compile the PTX that comes with each architecture.
bool runs_on(const std::string& built, const std::string& device) {
  return std::stoi(built.substr(3)) <= std::stoi(device.substr(3));
}

size_t lds_limit() { return size_t(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)); }
Status allocate_pinned(void** memory, size_t bytes) { return cudaMallocHost(memory, bytes); }
Status free_pinned(void* memory) { return cudaFreeHost(memory); }

bool on_device(const void* pointer, int& device) {
  cudaPointerAttributes found = {};
  if (failed(cudaPointerGetAttributes(&found, pointer))) return false;
  device = found.device;
  return found.type == cudaMemoryTypeDevice || found.type == cudaMemoryTypeManaged;
}

// Asking at each launch keeps no state, and is legal during capture.
void reserve_lds(const driver::Launch& launch) {
  if (launch.lds_bytes <= size_t(48) << 10) return;
  const Status status =
      cudaFuncSetAttribute(launch.entry, cudaFuncAttributeMaxDynamicSharedMemorySize, int(launch.lds_bytes));
  if (failed(status)) driver::require_lds(launch, lds_limit());
  require(status, "reserve shared memory");
}

// An early launch (CUDA's programmatic dependent launch) lets a kernel start while the one before it runs.
// The kernel must then wait by itself, which only code for sm_90 and later does; see `entry` in nvidia.hpp.
// The list of architectures is sorted, so its first is the oldest. Graphs need CUDA 12.3 for such a launch.
constexpr bool may_launch_early =
    CUDART_VERSION >= 12030 && *std::initializer_list<int>{__CUDA_ARCH_LIST__}.begin() >= 900;

Status start(const driver::Launch& launch, void** arguments, Queue queue) {
  reserve_lds(launch);
  cudaLaunchAttribute early = {};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;

  const cudaLaunchConfig_t config = {
      dim3(launch.workgroups),   dim3(unsigned(launch.threads)), launch.lds_bytes, as_stream(queue), &early,
      may_launch_early ? 1U : 0U};
  return cudaLaunchKernelExC(&config, launch.entry, arguments);
}

#else

constexpr Platform this_platform = Platform::hip;
constexpr const char* vendor_name = "AMD";
using Properties = hipDeviceProp_t;

// The runtime appends features to the name: "gfx942:sramecc+:xnack-".
std::string architecture() {
  Properties properties = {};
  require(hipGetDeviceProperties(&properties, current_device()), "describe itself");
  const std::string name = properties.gcnArchName;
  return name.substr(0, name.find(':'));
}

bool runs_on(const std::string& built, const std::string& device) {
  return built.substr(0, built.find(':')) == device;
}

size_t lds_limit() {
  int bytes = 0;
  require(hipDeviceGetAttribute(&bytes, hipDeviceAttributeMaxSharedMemoryPerBlock, current_device()),
          "describe itself");
  return size_t(bytes);
}

// ROCm 6.3 deprecated these two calls, and later releases took that back.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
Status allocate_pinned(void** memory, size_t bytes) {
  return hipHostMalloc(memory, bytes, hipHostMallocDefault);
}
Status free_pinned(void* memory) { return hipHostFree(memory); }
#pragma clang diagnostic pop

bool on_device(const void* pointer, int& device) {
  hipPointerAttribute_t found = {};
  if (failed(hipPointerGetAttributes(&found, pointer))) return false;
  device = found.device;
  return found.type == hipMemoryTypeDevice || found.isManaged != 0;
}

// LDS is static here, and a kernel that is too large for the target has no body.
Status start(const driver::Launch& launch, void** arguments, Queue queue) {
  if (launch.lds_bytes > smallest_lds_bytes) driver::require_lds(launch, lds_limit());
  return hipLaunchKernel(launch.entry, dim3(launch.workgroups), dim3(unsigned(launch.threads)), arguments, 0,
                         as_stream(queue));
}

#endif

void* allocate(Status (*allocator)(void**, size_t), size_t bytes, const char* kind) {
  void* memory = nullptr;
  const Status status = allocator(&memory, bytes);
  if (failed(status) && status == VENDOR(ErrorMemoryAllocation)) {
    throw Failure(Fault::memory,
                  "cannot allocate " + std::to_string(bytes) + " bytes of " + kind + " memory");
  }
  require(status, "allocate memory");
  return memory;
}

void* create_queue() {
  VENDOR(Stream_t) stream = nullptr;
  require(VENDOR(StreamCreateWithFlags)(&stream, VENDOR(StreamNonBlocking)), "create a stream");
  return stream;
}

void* create_event(unsigned flags) {
  VENDOR(Event_t) event = nullptr;
  require(VENDOR(EventCreateWithFlags)(&event, flags), "create an event");
  return event;
}

}  // namespace

Platform platform() { return this_platform; }

std::string unavailable_reason() {
  int devices = 0;
  const Status status = VENDOR(GetDeviceCount)(&devices);
  if (failed(status) || devices == 0) {
    const std::string cause =
        status == success ? "" : std::string(" (") + VENDOR(GetErrorString)(status) + ")";
    return std::string("no ") + vendor_name + " GPU with a working driver was found" + cause;
  }
  const std::string device = architecture();
  std::istringstream list(UNDULA_GPU_ARCHITECTURES);
  for (std::string built; list >> built;) {
    if (runs_on(built, device)) return "";
  }
  return "this GPU is " + device +
         ", and Undula was built for " UNDULA_GPU_ARCHITECTURES " (see UNDULA_GPU_ARCHITECTURES)";
}

DeviceInfo device_info() {
  Properties properties = {};
  require(VENDOR(GetDeviceProperties)(&properties, current_device()), "describe itself");
  return {properties.name, architecture(),      properties.multiProcessorCount,
          lds_limit(),     properties.warpSize, properties.totalGlobalMem};
}

int current_device() {
  int device = 0;
  require(VENDOR(GetDevice)(&device), "name the current device");
  return device;
}

void set_device(int device) { require(VENDOR(SetDevice)(device), "be selected"); }

int device_of(const void* pointer) {
  int device = 0;
  return pointer != nullptr && on_device(pointer, device) ? device : -1;
}

void copy(void* to, const void* from, size_t bytes, Queue queue) {
  if (bytes != 0)
    require(VENDOR(MemcpyAsync)(to, from, bytes, VENDOR(MemcpyDefault), as_stream(queue)), "copy");
}

void fill(void* to, uint8_t byte, size_t bytes, Queue queue) {
  if (bytes != 0) require(VENDOR(MemsetAsync)(to, byte, bytes, as_stream(queue)), "fill memory");
}

void synchronize(Queue queue) { require(VENDOR(StreamSynchronize)(as_stream(queue)), "finish its work"); }

bool capturing(Queue queue) {
  auto status = VENDOR(StreamCaptureStatusNone);
  require(VENDOR(StreamIsCapturing)(as_stream(queue), &status), "query a stream");
  return status != VENDOR(StreamCaptureStatusNone);
}

namespace driver {

void* create(Resource kind, size_t bytes) {
  if (kind == Resource::device_memory) return allocate(VENDOR(Malloc), bytes, "GPU");
  if (kind == Resource::pinned_memory) return allocate(allocate_pinned, bytes, "pinned host");
  if (kind == Resource::queue) return create_queue();
  return create_event(kind == Resource::timed_event ? VENDOR(EventDefault) : VENDOR(EventDisableTiming));
}

// A failure here means that the runtime is shutting down or has already reported a fault.
void destroy(Resource kind, void* handle) noexcept {
  switch (kind) {
    case Resource::device_memory:
      failed(VENDOR(Free)(handle));
      break;
    case Resource::pinned_memory:
      failed(free_pinned(handle));
      break;
    case Resource::queue:
      failed(VENDOR(StreamDestroy)(as_stream(handle)));
      break;
    case Resource::timed_event:
    case Resource::untimed_event:
      failed(VENDOR(EventDestroy)(as_event(handle)));
      break;
    case Resource::graph:
      failed(VENDOR(GraphExecDestroy)(as_graph(handle)));
      break;
  }
}

void record(void* event, Queue queue) {
  require(VENDOR(EventRecord)(as_event(event), as_stream(queue)), "record an event");
}

void make_wait(void* event, Queue queue) {
  require(VENDOR(StreamWaitEvent)(as_stream(queue), as_event(event), 0), "order two streams");
}

void wait_for(void* event) { require(VENDOR(EventSynchronize)(as_event(event)), "finish its work"); }

bool has_run(void* event) {
  const Status status = VENDOR(EventQuery)(as_event(event));
  if (failed(status) && status == VENDOR(ErrorNotReady)) return false;
  require(status, "finish its work");
  return true;
}

double seconds_between(void* start, void* end) {
  float milliseconds = 0;
  require(VENDOR(EventElapsedTime)(&milliseconds, as_event(start), as_event(end)), "time its work");
  return double(milliseconds) / 1000;
}

void begin_capture(Queue queue) {
  require(VENDOR(StreamBeginCapture)(as_stream(queue), VENDOR(StreamCaptureModeThreadLocal)),
          "record a graph");
}

void* end_capture(Queue queue) {
  VENDOR(Graph_t) recorded = nullptr;
  require(VENDOR(StreamEndCapture)(as_stream(queue), &recorded), "record a graph");
  VENDOR(GraphExec_t) graph = nullptr;
  const Status status = VENDOR(GraphInstantiateWithFlags)(&graph, recorded, 0);
  failed(VENDOR(GraphDestroy)(recorded));
  require(status, "prepare a graph");
  return graph;
}

void abandon_capture(Queue queue) noexcept {
  VENDOR(Graph_t) recorded = nullptr;
  if (!failed(VENDOR(StreamEndCapture)(as_stream(queue), &recorded))) failed(VENDOR(GraphDestroy)(recorded));
}

void replay(void* graph, Queue queue) {
  require(VENDOR(GraphLaunch)(as_graph(graph), as_stream(queue)), "run a graph");
}

void enqueue(const Launch& launch, Queue queue) {
  void* arguments[] = {const_cast<void*>(launch.kernel)};
  require(start(launch, arguments, queue), "launch a kernel");
}

}  // namespace driver
}  // namespace undula::gpu
