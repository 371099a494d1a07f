// The store on device arrays, through the public interface. The host's results are the reference, and
// tests/bindings checks those.
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <undula/store.hpp>

#include "api/store/memory.hpp"
#include "tests/emulator/gpu_test.hpp"

namespace undula {
namespace {

using testing::HasSubstr, testing::ThrowsMessage;

// A grid with a halo of 2 along its last axis, and a pulse that grows a hundredfold from each snapshot to the
// next at first.
template <class Sample>
struct Pulse {
  std::vector<uint64_t> shape;
  int count;
  std::vector<int64_t> strides = {};
  size_t cells = 1;

  Pulse(std::vector<uint64_t> extents, int snapshots)
      : shape(std::move(extents)), count(snapshots), strides(shape.size()) {
    for (size_t axis = shape.size(); axis-- > 0;) {
      strides[axis] = int64_t(cells);
      cells *= shape[axis] + (axis + 1 == shape.size() ? 4 : 0);
    }
  }

  std::vector<Sample> snapshot(int time) const {
    std::vector<Sample> samples(cells);
    const double amplitude = time == 0 ? 0 : std::pow(100.0, std::min(time, 3) - 3) * (1 + 0.01 * time);
    for (size_t i = 0; i < cells; ++i) {
      const auto x = int(i % strides[shape.size() - 2]), z = int(i / strides[0]);
      const auto y = int(i % strides[0] / strides[shape.size() - 2]);
      if (z < 6 + time) samples[i] = Sample(amplitude * std::sin(0.2 * x + 0.1 * y + 0.3 * z - 0.2 * time));
    }
    if (time == 4) samples[7] = NAN;
    return samples;
  }
};

// Samples on the host or on the device.
template <class Sample>
class Placed {
 public:
  Placed(std::vector<Sample> samples, bool on_device)
      : host_(std::move(samples)), device_(on_device ? gpu::to_device(host_) : gpu::Buffer()) {}

  Sample* interior() { return (device_.size() > 0 ? device_.as<Sample>() : host_.data()) + 2; }

  // NaN compares equal to itself here, whatever its payload.
  std::vector<Sample> samples(gpu::Queue queue) const {
    std::vector<Sample> result = device_.size() > 0 ? gpu::to_host<Sample>(device_, queue) : host_;
    for (Sample& sample : result) sample = std::isnan(sample) ? 12345 : sample;
    return result;
  }

 private:
  std::vector<Sample> host_;
  gpu::Buffer device_;
};

template <class Sample>
void append(Store<Sample>& store, const Pulse<Sample>& run, bool on_device, int end) {
  const gpu::OwnedQueue queues[2];
  for (auto time = int(store.size()); time < end; ++time) {
    Placed snapshot(run.snapshot(time), on_device);
    Call call;
    call.strides = run.strides.data();
    call.gpu_stream = queues[time % 2];
    store.append(snapshot.interior(), call);
    gpu::synchronize(call.gpu_stream);
  }
}

// Returns the image, and after it a window of the last snapshot.
template <class Sample>
std::vector<Sample> migrate(Store<Sample>& store, const Pulse<Sample>& run, bool on_device) {
  const gpu::OwnedQueue queue;
  Placed image(std::vector<Sample>(run.cells), on_device), other(run.snapshot(40), on_device);
  Call call;
  call.strides = run.strides.data();
  call.gpu_stream = queue;
  for (int time = run.count - 1; time >= 0; --time)
    store.correlate(time, other.interior(), run.strides.data(), image.interior(), 0.3, call);
  const std::vector<uint64_t> begin(run.shape.size(), 3);
  call.window_begin = begin.data();
  store.read(run.count - 1, other.interior(), call);
  std::vector<Sample> result = image.samples(queue);
  for (const Sample sample : other.samples(queue)) result.push_back(sample);
  return result;
}

struct File {
  std::string path;
  explicit File(const char* name) : path(testing::TempDir() + "undula-" + name + std::to_string(getpid())) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { unlink(path.c_str()); }

  std::string bytes() const { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }
};

Options at_scale(const char* transform = nullptr) {
  Options options(UNDULA_SCALE, 0.03);
  options.transform = transform;
  return options;
}

template <class Sample>
void expect_the_hosts_file_and_image(const Pulse<Sample>& run, const Options& options,
                                     const StoreOptions& store_options = {}) {
  const File host_file("host"), device_file("device");
  Store<Sample> host(run.shape, options, store_options, host_file.path),
      device(run.shape, options, store_options, device_file.path);
  append(host, run, false, run.count);
  append(device, run, true, run.count);
  EXPECT_EQ(device.inspect().stream_bytes, host.inspect().stream_bytes);
  EXPECT_TRUE(migrate(device, run, true) == migrate(host, run, false));
  host.close();
  device.close();
  EXPECT_TRUE(device_file.bytes() == host_file.bytes());
}

UNDULA_GPU_SUITE(DeviceStore);

TEST_P(DeviceStore, WritesTheHostsFileAndImageForVolumes) {
  expect_the_hosts_file_and_image(Pulse<float>({36, 9, 34}, 6), at_scale());
  expect_the_hosts_file_and_image(Pulse<double>({10, 9, 34}, 3), at_scale());
  // These have whole halves of tiles along y, which the kernels write without a test for each row.
  expect_the_hosts_file_and_image(Pulse<float>({9, 70, 34}, 3), at_scale());
  expect_the_hosts_file_and_image(Pulse<double>({9, 48, 20}, 3), at_scale());
  expect_the_hosts_file_and_image(Pulse<float>({10, 9, 20}, 3), at_scale("dct"));
}

TEST_P(DeviceStore, WritesTheHostsFileAndImageForPlanes) {
  expect_the_hosts_file_and_image(Pulse<float>({20, 40}, 37), at_scale());
}

TEST_P(DeviceStore, WorksOnASecondGpu) {
  if (!gpu::has_second_device()) GTEST_SKIP() << "there is no second GPU";
  const gpu::DeviceScope scope(1);
  expect_the_hosts_file_and_image(Pulse<float>({10, 9, 20}, 3), at_scale());
}

TEST_P(DeviceStore, KeepsABudgetAsTheHostDoes) {
  StoreOptions budget;
  budget.budget = 2200;
  budget.count = 4;
  expect_the_hosts_file_and_image(Pulse<float>({12, 9, 20}, 4), Options(), budget);
}

TEST_P(DeviceStore, GivesOneImageWhicheverLayerHoldsTheStreams) {
  const Pulse<float> run({12, 9, 20}, 7);
  Store<float> host(run.shape, at_scale());
  append(host, run, false, run.count);
  const std::vector<float> expected = migrate(host, run, false);
  EXPECT_TRUE(migrate(host, run, true) == expected);

  const File file("layers");
  for (const bool has_file : {false, true}) {
    StoreOptions limits;
    limits.device_memory = host.inspect().stream_bytes / 3;
    limits.memory = has_file ? limits.device_memory : 0;
    Store<float> store(run.shape, at_scale(), limits, has_file ? file.path : "");
    append(store, run, true, run.count - 1);
    append(store, run, false, run.count);
    EXPECT_TRUE(migrate(store, run, true) == expected);
    EXPECT_TRUE(migrate(store, run, false) == expected);
  }
}

TEST_P(DeviceStore, SaysWhenItHasNoRoomAndKeepsWhatItTook) {
  const Pulse<float> run({12, 9, 20}, 20);
  StoreOptions limits;
  limits.device_memory = limits.memory = 500;
  Store<float> store(run.shape, at_scale(), limits), host(run.shape, at_scale());
  EXPECT_THAT([&] { append(store, run, true, run.count); }, ThrowsMessage<Error>(HasSubstr("no room")));
  const Pulse<float> taken(run.shape, int(store.size()));
  append(host, taken, false, taken.count);
  EXPECT_TRUE(migrate(store, taken, true) == migrate(host, taken, false));
}

TEST_P(DeviceStore, NamesMistakes) {
  const Pulse<float> run({20, 40}, 1);
  Store<float> store(run.shape, at_scale());
  append(store, run, true, 1);
  Placed device(run.snapshot(1), true), host(run.snapshot(1), false);
  const gpu::OwnedQueue queue;
  Call captured, outside;
  captured.gpu_stream = queue;
  const uint64_t end[] = {21, 40};
  outside.window_end = end;
  const auto says = [](const char* words) { return ThrowsMessage<Error>(HasSubstr(words)); };
  EXPECT_THAT([&] { store.correlate(0, host.interior(), nullptr, device.interior()); },
              says("both be on the host"));
  EXPECT_THAT([&] { store.read(1, host.interior()); }, says("no snapshot 1"));
  EXPECT_THAT([&] { store.read(0, host.interior(), outside); }, says("window"));
  EXPECT_THAT([&] { store.append(nullptr); }, says("null"));
  EXPECT_THAT([&] { gpu::Graph(queue, [&] { store.append(device.interior(), captured); }); }, says("graph"));
  EXPECT_THAT([&] { Store<float>(run.shape, Options()); }, says("a quality or a budget"));
  EXPECT_EQ(store.size(), 1U);
}

TEST_P(DeviceStore, PacksStreamsAndReusesTheirMemory) {
  store::Pool pool(gpu::driver::Resource::device_memory);
  store::Memory first = pool.allocate(100), second = pool.allocate(1000);
  const store::Memory third = pool.allocate(16);
  const std::byte* const start = first.get();
  EXPECT_EQ(second.get(), start + 112);
  second.reset();
  first.reset();
  EXPECT_EQ(pool.allocate(1120).get(), start);
  EXPECT_EQ(pool.allocate(1121).get(), third.get() + 16);
}

}  // namespace
}  // namespace undula
