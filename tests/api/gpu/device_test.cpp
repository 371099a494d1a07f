#include <undula/undula.hpp>

#include "api/solutions.hpp"
#include "api/tune.hpp"
#include "manual_example.inc"
#include "tests/api/solution_file.hpp"
#include "tests/api/support.hpp"
#include "tests/emulator/gpu_test.hpp"

namespace undula::api_test {
namespace {

UNDULA_GPU_SUITE(DeviceApi);

// Three blocks: coded, raw and empty ones.
const Shape box = {3, {66, 9, 20}};
const std::vector<uint64_t> box_extents = {66, 9, 20};

Options on_gpu(undula_quality quality, double value) {
  Options options(quality, value);
  options.backend = "gpu";
  return options;
}

Call on_queue(gpu::Queue queue) {
  Call call;
  call.gpu_stream = queue;
  return call;
}

Stream stream_in(const gpu::Buffer& buffer, size_t bytes) {
  Stream stream = gpu::to_host<std::byte>(buffer);
  stream.resize(bytes);
  return stream;
}

TEST_P(DeviceApi, HostArraysAreStagedWithTheSameResult) {
  const std::vector<float> samples = wave(box, true);
  const int64_t transposed[] = {1, 66, int64_t(66) * 9};
  const api::Input input = {
      .data = samples.data(), .strides = transposed, .metadata = std::as_bytes(std::span("ab"))};
  for (api::Options options : {at(Quality::scale, 0.1), at(Quality::snr, 30)}) {
    const Stream expected = api::Plan(box, SampleType::f32, options).encode(input);
    options.backend = api::Backend::gpu;
    EXPECT_EQ(api::Plan(box, SampleType::f32, options).encode(input), expected);
    const Window window = {{5, 1, 2}, {66, 8, 19}};
    EXPECT_TRUE(same_bits(decoded(expected, window, options), decoded(expected, window)));
  }
}

TEST_P(DeviceApi, EachPlanRunsOnlyOnItsOwnGpu) {
  if (!gpu::has_second_device()) GTEST_SKIP() << "there is no second GPU";
  const std::vector<float> samples = wave(box);
  const api::Input input = {.data = samples.data()};
  api::Options options = at(Quality::step, 0.1);
  const Stream expected = encoded(box, samples, options);
  options.backend = api::Backend::gpu;
  api::Plan first(box, SampleType::f32, options);
  {
    const gpu::DeviceScope scope(1);
    EXPECT_EQ(api::Plan(box, SampleType::f32, options).encode(input), expected);
    EXPECT_EQ(refusal(Fault::argument, [&] { first.encode(input); }),
              "the plan was made on GPU 0, but GPU 1 is the current one");
  }
  EXPECT_EQ(first.encode(input), expected);
}

TEST_P(DeviceApi, APlanForComponentsAlsoDecodesStreamsOfVersionOneAsynchronously) {
  const Shape vectors = {3, {40, 20, 3}};
  const std::vector<float> samples = wave(vectors);
  Plan<float> plan({40, 20, 3}, on_gpu(UNDULA_STEP, 0.1));
  const gpu::Buffer array(samples.size() * sizeof(float));
  for (const int block_rank : {3, 0}) {
    api::Options options = at(Quality::step, 0.1);
    options.rank = block_rank;
    const Stream stream = encoded(vectors, samples, options);
    ASSERT_EQ(api::inspect(stream).version, block_rank == 3 ? 1 : 2);
    const gpu::Buffer on_device = gpu::to_device(stream);
    plan.decompress_async(on_device.data(), on_device.size(), array.as<float>());
    EXPECT_EQ(plan.wait(), stream.size());
    EXPECT_TRUE(same_bits(gpu::to_host<float>(array), decoded(stream)));
  }
}

TEST_P(DeviceApi, MarkersPassThroughTheHostOrAreRefused) {
  const double marker = 1e20;
  std::vector<float> samples = wave(box);
  samples[7] = float(marker);
  Options options = on_gpu(UNDULA_STEP, 0.1);
  options.missing = &marker;
  Plan<float> plan(box_extents, options);
  const gpu::Buffer array = gpu::to_device(samples);
  const gpu::Buffer stream(plan.max_stream_bytes());
  const size_t bytes = plan.compress(array.as<float>(), stream.data(), stream.size());
  const std::vector<float> expected = decoded(stream_in(stream, bytes));
  EXPECT_EQ(expected[7], samples[7]);
  EXPECT_EQ(undula_compress_async(plan.get(), array.data(), stream.data(), stream.size(), nullptr),
            UNDULA_ERROR_UNSUPPORTED);

  Options plain = on_gpu(UNDULA_STEP, 0.1);
  plain.codec = "ans";
  Plan<float> decoder(box_extents, plain);
  decoder.decompress(stream.data(), bytes, array.as<float>());
  EXPECT_EQ(gpu::to_host<float>(array), expected);
  EXPECT_EQ(undula_decompress_async(decoder.get(), stream.data(), bytes, array.data(), nullptr), UNDULA_OK);
  EXPECT_NE(undula_wait(decoder.get(), nullptr), UNDULA_OK);
}

TEST_P(DeviceApi, FinishingCallsTakeEitherMemory) {
  const std::vector<float> samples = wave(box);
  const Stream expected = encoded(box, samples, at(Quality::step, 0.1));
  Plan<float> plan(box_extents, on_gpu(UNDULA_STEP, 0.1));
  const gpu::Buffer array = gpu::to_device(samples);
  EXPECT_EQ(plan.compress(array.as<float>()), expected);
  EXPECT_EQ(plan.rms(array.as<float>()), Plan<float>(box_extents, {UNDULA_STEP, 1}).rms(samples.data()));
  const gpu::Buffer stream(plan.max_stream_bytes());
  EXPECT_EQ(stream_in(stream, plan.compress(samples.data(), stream.data(), stream.size())), expected);
  Info info;
  check(undula_inspect_device(stream.data(), stream.size(), nullptr, &info));
  EXPECT_EQ(info.stream_bytes, expected.size());
  plan.decompress(stream.data(), stream.size(), array.as<float>());
  EXPECT_TRUE(same_bits(gpu::to_host<float>(array), decoded(expected)));
}

TEST_P(DeviceApi, AGraphReplaysOnNewSamples) {
  std::vector<float> samples = wave(box);
  Plan<float> plan(box_extents, on_gpu(UNDULA_SCALE, 0.1));
  const gpu::Buffer array = gpu::to_device(samples);
  const gpu::Buffer result(array.size());
  const gpu::Buffer stream(plan.max_stream_bytes());
  const gpu::Buffer rms(sizeof(double));
  const gpu::OwnedQueue queue;
  const gpu::Graph graph(queue, [&] {
    Call call = on_queue(queue);
    plan.rms_async(array.as<float>(), rms.as<double>(), call);
    call.device_rms = rms.as<double>();
    plan.compress_async(array.as<float>(), stream.data(), stream.size(), call);
    plan.decompress_async(stream.data(), stream.size(), result.as<float>(), on_queue(queue));
  });
  for (const float factor : {3.0F, -0.01F}) {
    for (float& sample : samples) sample = sample * factor + 1;
    gpu::copy(array.data(), samples.data(), array.size(), queue);
    graph.replay(queue);
    const Stream expected = encoded(box, samples, at(Quality::scale, 0.1));
    EXPECT_TRUE(same_bits(gpu::to_host<float>(result, queue), decoded(expected)));
    EXPECT_EQ(stream_in(stream, expected.size()), expected);
  }
}

TEST_P(DeviceApi, ACallWithATailIsCapturedBetweenTwoThatRun) {
  const std::vector<float> samples = wave(box);
  Plan<float> plan(box_extents, on_gpu(UNDULA_STEP, 0.1));
  const gpu::Buffer array = gpu::to_device(samples);
  const size_t room = plan.max_stream_bytes();
  const gpu::Buffer before(room), captured(room), after(room);
  const gpu::OwnedQueue queue, tail, captured_tail;
  const auto compress = [&](const gpu::Buffer& stream, gpu::Queue tail_queue) {
    Call call = on_queue(queue);
    call.gpu_tail_stream = tail_queue;
    plan.compress_async(array.as<float>(), stream.data(), room, call);
  };
  compress(before, tail);
  const gpu::Graph graph(queue, [&] { compress(captured, captured_tail); });
  compress(after, nullptr);
  graph.replay(queue);
  gpu::synchronize(queue);
  const Stream expected = encoded(box, samples, at(Quality::step, 0.1));
  for (const gpu::Buffer* stream : {&before, &captured, &after})
    EXPECT_EQ(stream_in(*stream, expected.size()), expected);
}

TEST_P(DeviceApi, ErrorsArriveOnWaiting) {
  const std::vector<float> samples = wave(box);
  Stream expected = encoded(box, samples, at(Quality::step, 0.1));
  Plan<float> plan(box_extents, on_gpu(UNDULA_STEP, 0.1));
  const gpu::Buffer array = gpu::to_device(samples);
  const gpu::Buffer stream = gpu::to_device(Stream(expected.size(), std::byte(0x5A)));
  plan.compress_async(array.as<float>(), stream.data(), expected.size() - 4);
  size_t needed = 0;
  EXPECT_EQ(undula_wait(plan.get(), &needed), UNDULA_ERROR_CAPACITY);
  EXPECT_EQ(needed, expected.size());
  EXPECT_EQ(gpu::to_host<uint32_t>(stream).back(), 0x5A5A5A5AU);
  expected[api::inspect(expected).records_offset() + 4] ^= std::byte(1);
  const gpu::Buffer damaged = gpu::to_device(expected);
  plan.decompress_async(damaged.data(), damaged.size(), array.as<float>());
  EXPECT_EQ(undula_wait(plan.get(), nullptr), UNDULA_ERROR_CORRUPT);
  EXPECT_EQ(undula_compress_async(plan.get(), samples.data(), stream.data(), 8, nullptr),
            UNDULA_ERROR_ARGUMENT);
  EXPECT_THAT(undula_error_message(), HasSubstr("device memory"));
}

TEST_P(DeviceApi, TheManualsLoopKeepsSeveralSnapshotsInFlight) {
  constexpr int steps = 3;
  constexpr size_t slot = 32768;
  const std::vector<std::vector<float>> fields = {wave(box), std::vector<float>(sample_count(box)),
                                                  wave(box, true)};
  Plan<float> plan(box_extents, on_gpu(UNDULA_STEP, 0.1));
  const gpu::Buffer field(4 * sample_count(box));
  const gpu::Buffer store(steps * slot);
  const gpu::Buffer outcomes(steps * sizeof(undula_outcome));
  const gpu::OwnedQueue solver;
  const gpu::OwnedQueue tail;
  const auto advance = [&](int step) { gpu::copy(field.data(), fields[step].data(), field.size(), solver); };
  forward(plan, advance, steps, field.as<float>(), store.as<char>(), slot, outcomes.as<undula_outcome>(),
          solver, tail);
  const auto results = gpu::to_host<undula_outcome>(outcomes, tail);
  const Stream stored = gpu::to_host<std::byte>(store);
  for (int step = 0; step < steps; ++step) {
    ASSERT_EQ(undula_check_outcome(&results[step]), UNDULA_OK) << undula_error_message();
    const std::byte* first = &stored[step * slot];
    EXPECT_EQ(Stream(first, first + results[step].stream_bytes),
              encoded(box, fields[step], at(Quality::step, 0.1)));
  }
}

// The variable is read once, so this takes a process of its own.
TEST_P(DeviceApi, DebugLevelTwoPrintsTheStages) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto plan_and_exit = [] {
    setenv("UNDULA_DEBUG", "2", 1);
    api::Plan(box, SampleType::f32, at(Quality::snr, 30)).device();
    std::_Exit(0);
  };
  EXPECT_EXIT(plan_and_exit(), testing::ExitedWithCode(0),
              "bytes of device memory.*encode transform.*LDS.*decode");
}

TEST_P(DeviceApi, TuningWritesWhatLaterPlansLoad) {
  const std::string other = api::text_of(api::Solution{{"made_up", "ans", "small"}, {.prefetch = 2}});
  const SolutionFile file(other);
  EXPECT_EQ(api::tune({.path = "", .report = {}, .codecs = {Codec::octree}, .sides = {32}, .repeats = 1}),
            file.path);
  std::vector<api::Solution> solutions = api::read_solutions(file.path);
  ASSERT_EQ(solutions.size(), 2U);
  EXPECT_EQ(api::text_of(solutions[0]), other);
  solutions[1].tuning.copy_threads = 32;
  std::ofstream(file.path) << api::text_of(solutions[1]);
  api::Plan plan(box, SampleType::f32, at(Quality::step, 1, Codec::octree));
  EXPECT_EQ(api::text_of(plan.device().tuning()), api::text_of(solutions[1].tuning));
}

}  // namespace
}  // namespace undula::api_test
