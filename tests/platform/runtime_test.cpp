#include <algorithm>
#include <numeric>

#include "tests/emulator/gpu_test.hpp"
#include "tests/platform/probes.hpp"

namespace undula::gpu::probes {
namespace {

template <class Call>
void expect_failure(Fault fault, const std::string& words, Call call) {
  try {
    call();
    ADD_FAILURE() << "no failure about " << words;
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.fault(), fault);
    EXPECT_NE(std::string(failure.what()).find(words), std::string::npos) << failure.what();
  }
}

struct Reversal {
  explicit Reversal(bool large)
      : large(large), values(large ? 32768 : 4096), output(values.size() * sizeof(float)) {
    std::iota(values.begin(), values.end(), 0.0F);
    input = to_device(values);
  }

  void enqueue(Queue queue) const {
    reverse_quads(large, input.as<Quad<float>>(), output.as<Quad<float>>(), queue);
  }

  std::vector<float> expected() const {
    std::vector<float> reversed(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      reversed[i] =
          values[values.size() - 4 - i / 4 * 4 + i % 4] + (i % 4 == 0 ? float(i / 4 % 4) + 0.5F : 0);
    }
    return reversed;
  }

  bool large;
  std::vector<float> values;
  Buffer input, output;
};

TEST(Availability, WithoutADeviceEveryRequestGivesTheReason) {
  const int local = 0;
  EXPECT_FALSE(is_device_pointer(&local));
  EXPECT_EQ(Buffer(0).data(), nullptr);
  if (available()) return require_device();
  expect_failure(Fault::device, unavailable_reason(), [] { const Buffer buffer(4); });
  expect_failure(Fault::device, unavailable_reason(), [] { device_info(); });
  expect_failure(Fault::device, unavailable_reason(), [] { arithmetic(nullptr, nullptr); });
}

UNDULA_GPU_SUITE(Runtime);

TEST_P(Runtime, TellsDeviceMemoryFromHostMemory) {
  const Buffer device(1000);
  const PinnedBuffer pinned(1000);
  EXPECT_EQ(device_of(device.as<char>() + 999), current_device());
  EXPECT_FALSE(is_device_pointer(pinned.data()));
  EXPECT_FALSE(is_device_pointer(nullptr));
  fill(device.data(), 7, 1000, nullptr);
  copy(pinned.data(), device.data(), 1000, nullptr);
  synchronize(nullptr);
  EXPECT_EQ(std::count(pinned.as<char>(), pinned.as<char>() + 1000, 7), 1000);
}

TEST_P(Runtime, RefusesWhatTheDeviceLacks) {
  expect_failure(Fault::memory, "1125899906842624 bytes", [] { const Buffer buffer(size_t(1) << 50); });
  expect_failure(Fault::device, "GPU", [] { set_device(1000); });
}

TEST_P(Runtime, LargeLdsRunsOrIsRefusedByName) {
  const Reversal reversal(true);
  if (device_info().lds_bytes < 131072) {
    expect_failure(Fault::device, "131072 bytes of LDS", [&] { reversal.enqueue(nullptr); });
    return;
  }
  reversal.enqueue(nullptr);
  EXPECT_EQ(to_host<float>(reversal.output), reversal.expected());
}

TEST_P(Runtime, AGraphRunsAtReplayAndSpansQueues) {
  const Reversal reversal(device_info().lds_bytes >= 131072);
  const OwnedQueue queue, side;
  Event fork(false), join(false), start, end;
  fill(reversal.output.data(), 0, reversal.output.size(), queue);
  const Graph graph(queue, [&] {
    fork.record(queue);
    fork.make_wait(side);
    EXPECT_TRUE(capturing(side));
    reversal.enqueue(side);
    join.record(side);
    join.make_wait(queue);
  });
  EXPECT_EQ(to_host<float>(reversal.output, queue), std::vector<float>(reversal.values.size()));
  start.record(queue);
  graph.replay(queue);
  end.record(queue);
  EXPECT_GT(end.seconds_since(start), 0);
  EXPECT_EQ(to_host<float>(reversal.output, queue), reversal.expected());
}

TEST_P(Runtime, AGraphCannotWaitOrAllocate) {
  const OwnedQueue waits, allocates;
  EXPECT_THROW(Graph(waits, [&] { synchronize(waits); }), Failure);
  EXPECT_THROW(Graph(allocates, [] { const Buffer buffer(4); }), Failure);
  // Before ROCm 7.14, AMD's runtime had no way to take a stream out of a capture that it had invalidated.
  if (platform() != Platform::hip) {
    EXPECT_FALSE(capturing(waits) || capturing(allocates));
  }
}

TEST_P(Runtime, AnExceptionEndsTheCapture) {
  const OwnedQueue queue;
  EXPECT_THROW(Graph(queue, [] { throw Failure(Fault::device, "refused"); }), Failure);
  EXPECT_FALSE(capturing(queue));
}

// These kernels have no defined result on a GPU.
class Mistakes : public GpuTest {
 protected:
  void SetUp() override {
    if (platform() != Platform::emulated) GTEST_SKIP() << "only the test layer detects mistakes in kernels";
    GpuTest::SetUp();
  }

  static ptrdiff_t wrong_words(Mistake mistake) {
    const Buffer output(sizeof(uint32_t) * 2 * 128);
    make_mistake(mistake, 2, output.as<uint32_t>());
    const auto words = to_host<uint32_t>(output);
    return std::count_if(words.begin(), words.end(), [](uint32_t word) { return word != 1; });
  }
};
INSTANTIATE_TEST_SUITE_P(, Mistakes, testing::ValuesIn(test_devices()), device_name);

TEST_P(Mistakes, RacesAndStaleMemoryGiveWrongResults) {
  EXPECT_EQ(wrong_words(Mistake::no_barrier), 128);
  EXPECT_EQ(wrong_words(Mistake::no_wave_sync), 128);
  EXPECT_EQ(wrong_words(Mistake::stale_lds), 256);
}

TEST_P(Mistakes, DivergenceAndDeadlockAbortWithTheCause) {
  EXPECT_DEATH(wrong_words(Mistake::divergent_ballot), "diverged.*probes.hip:[0-9]+");
  EXPECT_DEATH(wrong_words(Mistake::two_barriers), "different barriers");
  EXPECT_DEATH(wrong_words(Mistake::not_uniform), "different values");
  EXPECT_DEATH(wrong_words(Mistake::spin), "spins on an atomic");
}

}  // namespace
}  // namespace undula::gpu::probes
