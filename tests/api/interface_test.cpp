#include <undula/undula.hpp>

#include "tests/api/support.hpp"

namespace undula::api_test {
namespace {

TEST(Interface, RoundTripsAndDescribesAStream) {
  const std::vector<double> samples = wave<double>(shaped({20, 50}));
  const Stream stream = Plan<double>({20, 50}, {UNDULA_MAX_ERROR, 1e-3}).compress(samples.data());
  const Info info = inspect(stream.data(), stream.size());
  EXPECT_STREQ(info.codec, "ans");
  EXPECT_EQ(info.shape[1], 50U);
  EXPECT_EQ(info.stream_bytes, stream.size());
  const uint64_t begin[] = {3, 10};
  const uint64_t end[] = {4, 12};
  Call call;
  call.window_begin = begin;
  call.window_end = end;
  double two[2] = {};
  Plan<double>(info).decompress(stream.data(), stream.size(), two, call);
  EXPECT_NEAR(two[1], samples[161], 1e-3);
  EXPECT_THROW(Plan<float>{info}, Error);
}

TEST(Interface, KeepsAMarkerUnlessTheOptionsAreOfReleaseOne) {
  const double marker = -9999;
  std::vector<float> samples = wave(shaped({20, 50}));
  samples[7] = float(marker);
  Options options(UNDULA_SNR, 40);
  options.missing = &marker;
  Plan<float> plan({20, 50}, options);
  EXPECT_LT(plan.rms(samples.data()), 1);
  const std::vector<float> back = decoded(plan.compress(samples.data()));
  EXPECT_EQ(back[7], marker);
  EXPECT_NEAR(back[8], samples[8], 0.05);
  options.size = offsetof(undula_options, missing);
  EXPECT_GT(Plan<float>({20, 50}, options).rms(samples.data()), 100);
}

TEST(Interface, TakesTheCallersRms) {
  const std::vector<float> samples = wave(shaped({20, 50}));
  Plan<float> plan({20, 50}, {UNDULA_SCALE, 0.125});
  Call call;
  call.rms = plan.rms(samples.data());
  EXPECT_EQ(plan.compress(samples.data(), call), plan.compress(samples.data()));
  call.rms = 4;
  const Stream stream = plan.compress(samples.data(), call);
  EXPECT_EQ(inspect(stream.data(), stream.size()).step, 0.5);
}

TEST(Interface, MistakesGiveACodeAndAMessage) {
  const auto expect = [](undula_status status, undula_status wanted, const char* words) {
    EXPECT_EQ(status, wanted) << words;
    EXPECT_THAT(undula_error_message(), HasSubstr(words));
  };
  const uint64_t shape[9] = {4, 4};
  const Options options(UNDULA_STEP, 1);
  const Options no_quality;
  const undula_options no_size = {};
  undula_plan* made = nullptr;
  expect(undula_plan_create(&made, 9, shape, UNDULA_F32, &options), UNDULA_ERROR_ARGUMENT, "8 axes");
  expect(undula_plan_create(&made, 2, nullptr, UNDULA_F32, &options), UNDULA_ERROR_ARGUMENT, "shape");
  expect(undula_plan_create(&made, 2, shape, UNDULA_F32, &no_quality), UNDULA_ERROR_ARGUMENT, "quality");
  expect(undula_plan_create(&made, 2, shape, UNDULA_F32, &no_size), UNDULA_ERROR_ARGUMENT, "sizeof");
  EXPECT_EQ(made, nullptr);

  const Plan<float> plan({4, 4}, options);
  float samples[16] = {};
  char stream[8] = {};
  size_t bytes = 0;
  expect(undula_compress(plan.get(), samples, stream, 8, &bytes, nullptr), UNDULA_ERROR_CAPACITY, "needs");
  EXPECT_EQ(bytes, Plan<float>({4, 4}, options).compress(samples).size());
  expect(undula_compress(plan.get(), nullptr, stream, 8, &bytes, nullptr), UNDULA_ERROR_ARGUMENT, "null");
  expect(undula_compress(nullptr, samples, stream, 8, &bytes, nullptr), UNDULA_ERROR_ARGUMENT, "plan");
  expect(undula_decompress(plan.get(), stream, 8, samples, nullptr), UNDULA_ERROR_CORRUPT, "not an Undula");
  expect(undula_compress_async(plan.get(), samples, stream, 8, nullptr), UNDULA_ERROR_UNSUPPORTED, "gpu");
  const Stream other = Plan<float>({16}, options).compress(samples);
  expect(undula_decompress(plan.get(), other.data(), other.size(), samples, nullptr), UNDULA_ERROR_ARGUMENT,
         "4x4");
}

TEST(Interface, AStructOfALaterVersionPassesWhileItsNewFieldsAreZero) {
  struct {
    Options known = {UNDULA_STEP, 1};
    uint64_t later = 0;
  } grown;
  grown.known.size = sizeof grown;
  EXPECT_NO_THROW(Plan<float>({4}, grown.known));
  grown.later = 1;
  EXPECT_THAT([&] { Plan<float>({4}, grown.known); },
              testing::ThrowsMessage<Error>(HasSubstr("later version")));
}

}  // namespace
}  // namespace undula::api_test
