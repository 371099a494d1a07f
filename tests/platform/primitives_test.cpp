#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "tests/emulator/gpu_test.hpp"
#include "tests/platform/probes.hpp"

namespace undula::gpu::probes {
namespace {

constexpr uint32_t group_total = 3;

std::vector<uint32_t> scrambled(size_t count) {
  std::vector<uint32_t> values(count);
  uint64_t state = count;
  for (uint32_t& value : values) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    value = uint32_t(state >> 32);
  }
  return values;
}

void expect_exchanges(const WaveResults& got, std::span<const uint32_t> wave, uint32_t lane) {
  EXPECT_EQ(got.shuffled, wave[wave[lane] % 32]);
  EXPECT_EQ(got.shuffled_wide, uint64_t(wave[7]) << 31);
  EXPECT_EQ(got.uniform_wide, got.shuffled_wide);
  EXPECT_EQ(got.shuffled_xor, wave[lane ^ 21]);
  EXPECT_EQ(got.shuffled_up, wave[lane < 3 ? lane : lane - 3]);
  EXPECT_EQ(got.neighbour, wave[lane ^ 31]);
}

void expect_reductions(const WaveResults& got, std::span<const uint32_t> wave, uint32_t lane) {
  uint64_t odd = 0;
  uint32_t bits = 0;
  for (size_t i = 0; i < wave.size(); ++i) {
    odd |= uint64_t(wave[i] & 1) << i;
    bits |= wave[i] & wave[i] >> 7 & wave[i] >> 13 & wave[i] >> 17;
  }
  EXPECT_EQ(got.ballot, odd);
  EXPECT_EQ(got.below, std::count_if(wave.begin(), wave.begin() + lane, [](uint32_t v) { return v & 1; }));
  EXPECT_EQ(got.any != 0, std::any_of(wave.begin(), wave.end(), [](uint32_t v) { return v % 61 == 0; }));
  EXPECT_EQ(got.inclusive_sum, std::accumulate(wave.begin(), wave.begin() + lane + 1, 0U));
  EXPECT_EQ(got.sum, std::accumulate(wave.begin(), wave.end(), 0U));
  EXPECT_EQ(got.max, *std::max_element(wave.begin(), wave.end()));
  EXPECT_EQ(got.bit_or, bits);
}

UNDULA_GPU_SUITE(Primitives);

TEST_P(Primitives, WaveOperationsMatchPlainLoops) {
  const auto width = uint32_t(device_info().wave_width);
  for (const uint32_t threads : {32, 96, 256, 1024}) {
    const std::vector<uint32_t> values = scrambled(size_t(group_total) * threads);
    const Buffer input = to_device(values), output(values.size() * sizeof(WaveResults));
    wave_operations(int(threads), group_total, input.as<uint32_t>(), output.as<WaveResults>());
    const auto results = to_host<WaveResults>(output);
    for (uint32_t i = 0; i < values.size() && !HasFailure(); ++i) {
      SCOPED_TRACE("thread " + std::to_string(i) + " in groups of " + std::to_string(threads));
      const uint32_t thread = i % threads, lane = thread % width;
      const WaveResults& got = results[i];
      EXPECT_EQ(std::vector({got.lane, got.wave, got.width, got.group, got.groups}),
                std::vector({lane, thread / width, width, i / threads, group_total}));
      const std::span wave(&values[i - lane], std::min(width, threads - (thread - lane)));
      expect_exchanges(got, wave, lane);
      expect_reductions(got, wave, lane);
    }
  }
}

TEST_P(Primitives, ScansAndVotesCanFollowEachOther) {
  for (const uint32_t threads : {32, 96, 256, 1024}) {
    const std::vector<uint32_t> values = scrambled(size_t(group_total) * threads);
    const Buffer input = to_device(values), output(values.size() * sizeof(ScanResults));
    scan_twice(int(threads), group_total, input.as<uint32_t>(), output.as<ScanResults>());
    const auto results = to_host<ScanResults>(output);
    for (uint32_t start = 0; start < values.size(); start += threads) {
      uint32_t first = 0, second = 0;
      for (uint32_t i = start; i < start + threads; ++i) {
        ASSERT_EQ(std::pair(results[i].before, results[i].second_before), std::pair(first, second)) << i;
        first += values[i];
        second += values[i] >> 20;
      }
      for (const ScanResults& got : std::span(&results[start], threads)) {
        ASSERT_EQ(std::vector({got.total, got.second_total, got.any, got.none}),
                  std::vector({first, second, 1U, 0U}));
      }
    }
  }
}

TEST_P(Primitives, AtomicsCountEveryThreadAndWavesMayReturnEarly) {
  const std::vector<uint32_t> values = scrambled(size_t(group_total) * 256);
  const Buffer input = to_device(values), output = to_device(std::vector<Counters>{Counters{}});
  atomics(0, input.as<uint32_t>(), output.as<Counters>());
  atomics(group_total, input.as<uint32_t>(), output.as<Counters>());
  const Counters got = to_host<Counters>(output)[0];
  uint32_t lds_sum = 0;
  for (size_t i = 0; i < values.size(); ++i) lds_sum += i % 256 < 64 ? values[i] : 0;
  EXPECT_EQ(got.wide_sum, std::accumulate(values.begin(), values.end(), uint64_t(0)));
  EXPECT_EQ(got.sum, values.size());
  EXPECT_EQ(got.tickets, values.size() * (values.size() - 1) / 2);
  EXPECT_EQ(got.bits, (1U << 29) - 1);
  EXPECT_EQ(got.max, *std::max_element(values.begin(), values.end()));
  EXPECT_EQ(got.lds_sum, lds_sum);
}

TEST_P(Primitives, ArithmeticIsIeeeAndUnfused) {
  // The first product's lowest bit survives only a fused multiply-add; the second row is subnormal.
  const std::vector<std::vector<float>> rows = {
      {1 + 0x1p-12F, 1 + 0x1p-12F, -1}, {0x1.8p-130F, 3, 0x1p-140F}, {2, 7, 0}};
  for (const std::vector<float>& row : rows) {
    const Buffer input = to_device(row), output(4 * sizeof(float));
    arithmetic(input.as<float>(), output.as<float>());
    const float a = row[0], b = row[1], c = row[2];
    EXPECT_EQ(to_host<float>(output), std::vector({a * b + c, std::fma(a, b, c), a / b, std::sqrt(a)}));
  }
}

}  // namespace
}  // namespace undula::gpu::probes
