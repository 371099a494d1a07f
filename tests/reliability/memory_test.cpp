// Shapes, layouts, buffers, threads and the caller's state. On the GPU, views and buffers are device memory.
#include <malloc.h>

#include <future>

#include "tests/reliability/views.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): AddressSanitizer's name.
extern "C" __attribute__((weak, visibility("default"))) size_t __sanitizer_get_current_allocated_bytes();

namespace undula::reliability {
namespace {

size_t heap_bytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

class Memory : public BackendTest {};
UNDULA_BACKEND_SUITE(Memory);

TEST_P(Memory, OddAndEmptyShapesReturnAsGiven) {
  const std::vector<Shape> small = {shaped({1, 1, 1}), shaped({16, 17}), shaped({0}), shaped({3, 0, 9, 9})};
  std::vector<Shape> all = {shaped({33, 33, 33}),    shaped({500, 500, 1}), shaped({500, 1, 500}),
                            shaped({3, 40, 40, 40}), shaped({100000}),      shaped({2, 2, 100000})};
  all.insert(all.end(), small.begin(), small.end());
  for (const Shape& shape : sized(all, small)) {
    for (const api::Options& options : {at(Quality::scale, 0.01), lapped_at(Quality::scale, 0.01)}) {
      const bool is_long = options.transform && make_grid(shape).blocks > 100;
      const Trip trip = round_trip(shape, fields::make(Content::waves, shape), options,
                                   is_long ? Backend::cpu : Backend::reference);
      EXPECT_EQ(shape_text(api::inspect(trip.stream).shape), shape_text(shape));
      EXPECT_GT(trip.errors.snr_db, 38) << text_of(shape, options);
    }
  }
}

TEST_P(Memory, AUnitAxisCostsOnlyItsLengthInTheHeader) {
  const uint64_t n = sized(500, 40);
  const auto samples = fields::make(Content::waves, shaped({n, n}));
  for (const api::Options& options : {at(Quality::scale, 0.01), lapped_at(Quality::scale, 0.01)}) {
    const Trip plane = round_trip(shaped({n, n}), samples, options);
    for (const Shape& shape : {shaped({n, n, 1}), shaped({n, 1, n})}) {
      const Trip trip = round_trip(shape, samples, options);
      EXPECT_EQ(trip.stream.size(), plane.stream.size() + sizeof(uint64_t));
      EXPECT_TRUE(same_bits(trip.samples, plane.samples));
    }
  }
}

// Every view starts 4 bytes past an aligned address, or ends there.
TEST_P(Memory, AViewCodesAsItsPackedCopy) {
  const Shape shape = sized(shaped({50, 50, 100}), shaped({9, 10, 32}));
  const auto samples = fields::make(Content::waves, shape);
  const View views[] = {View::of(shape, {2, 1, 0}, 0), View::of(shape, {0, 1, 2}, 0),
                        View::of(shape, {2, 1, 0}, 50), View::of(shape, {2, 1, 0}, 0, 0b111)};
  for (const api::Options& options :
       {at(Quality::scale, 0.01), ans_by(Transform::best, Quality::max_error, 0.01),
        lapped_at(Quality::max_error, 0.01)}) {
    const Stream stream = encoded(shape, samples, options);
    for (const Backend where : {Backend::reference, backend()}) {
      api::Plan plan(shape, SampleType::f32, on(where, options));
      for (const View& view : views) {
        expect_encodes_to(stream, plan, view, samples);
        expect_decodes_to(decoded(stream), plan, view, stream);
      }
    }
  }
}

// The GPU copies aligned rows in 16 bytes. Here only those of the first item are.
TEST_P(Memory, ItemsOfABatchMayBeAlignedDifferently) {
  const Shape shape = shaped({sized<uint64_t>(600, 20), 2, 32, 64});
  View view = View::of(shape, {3, 2, 1, 0}, 0);
  view.origin = 0;
  view.strides[0] += 1;
  view.room += shape.extent[0];
  const auto samples = fields::make(Content::spikes, shape);
  for (const api::Options& options : {at(Quality::step, 0.1, Codec::ans), lapped_at(Quality::step, 0.1)}) {
    api::Plan plan(shape, SampleType::f32, on(backend(), options));
    const Backend standard = options.transform ? Backend::cpu : Backend::reference;
    expect_encodes_to(encoded(shape, samples, on(standard, options)), plan, view, samples);
  }
}

TEST_P(Memory, WhatCannotShrinkStaysWithinTheBound) {
  for (const CodecRow& row : codec_table()) {
    if (!row.on_gpu) continue;
    const bool plane = row.most_rank == 2;
    const Shape shape = plane ? shaped({64, 64, 1}) : sized(shaped({33, 33, 33}), shaped({8, 32, 32}));
    // The second has the widest levels that are still coded.
    for (const Content content : {Content::patterns, Content::noise}) {
      const auto samples = fields::make(content, shape);
      const api::Options options = at(Quality::step, 2e-7, row.codec);
      const Stream stream = encoded(shape, samples, on(Backend::reference, options));
      api::Plan plan(shape, SampleType::f32, on(backend(), options));
      expect_encodes_to(stream, plan, View::of(shape, {2, 1, 0}, 0), samples);
      const Header header = api::inspect(stream);
      const uint64_t stored = header.records_offset() + 4 * (header.blocks + samples.size());
      EXPECT_LE(stream.size(), row.codec == Codec::ans ? stored : plan.max_stream_bytes()) << row.name;
    }
  }
}

TEST_P(Memory, AShortBufferIsRefusedAndNotOverrun) {
  const Shape shape = shaped({8, 9, 40});
  const auto samples = fields::make(Content::gaps, shape);
  for (const api::Options& options : {at(Quality::step, 0.01, Codec::octree),
                                      at(Quality::step, 0.01, Codec::ans), lapped_at(Quality::step, 0.01)}) {
    api::Plan plan(shape, SampleType::f32, on(backend(), options));
    const Stream whole = plan.encode({.data = samples.data()});
    for (const size_t capacity : {size_t(0), size_t(5), size_t(72), whole.size() / 2, whole.size() - 1}) {
      Resident buffer(backend(), Stream(whole.size(), std::byte(0x5A)));
      const auto encode = [&] { plan.encode({.data = samples.data()}, std::span(buffer.data(), capacity)); };
      EXPECT_THAT(refusal(Fault::capacity, encode), HasSubstr(std::to_string(whole.size())));
      EXPECT_THAT(std::span<const std::byte>(buffer.values()).subspan(capacity),
                  testing::Each(std::byte(0x5A)));
    }
    EXPECT_TRUE(plan.encode({.data = samples.data()}) == whole) << "the plan did not recover";
  }
}

TEST_P(Memory, ThreadsChangeNoByteOfCodedBlocks) {
  if (backend() == Backend::gpu) GTEST_SKIP() << "the GPU has no thread count";
  api::Options of_planes = at(Quality::scale, 0.01, Codec::ans);
  of_planes.rank = 2;
  for (auto [shape, options] : {std::pair{shaped({300, 4, 5, 6}), of_planes},
                                {shaped({40, 70, 40}), lapped_at(Quality::max_error, 0.01)},
                                {shaped({700, 100}), lapped_at(Quality::snr, 30)}}) {
    const auto samples = fields::make(Content::spikes, shape);
    const Trip expected = round_trip(shape, samples, options);
    for (const int threads : {1, 2, 3, 16, 200}) {
      options.threads = threads;
      EXPECT_TRUE(encoded(shape, samples, options) == expected.stream) << threads;
      EXPECT_TRUE(same_bits(decoded(expected.stream, {}, options), expected.samples)) << threads;
    }
  }
}

TEST_P(Memory, PlansOnSeveralThreadsWriteTheSameBytes) {
  const Shape shape = sized(shaped({40, 70, 70}), shaped({8, 9, 10}));
  const auto samples = fields::make(Content::waves, shape);
  for (const api::Options& options :
       {at(Quality::scale, 0.01, Codec::ans), lapped_at(Quality::scale, 0.01)}) {
    std::vector<std::future<Stream>> others;
    for (int i = 0; i < sized(8, 2); ++i)
      others.push_back(
          std::async(std::launch::async, [&] { return encoded(shape, samples, on(backend(), options)); }));
    const Stream expected = encoded(shape, samples, on(Backend::reference, options));
    for (auto& other : others) EXPECT_TRUE(other.get() == expected);
  }
}

#ifdef __x86_64__
TEST_P(Memory, FlushToZeroChangesNoByteOfSubnormals) {
  constexpr unsigned flush_bits = 0x8040;
  const Shape shape = shaped({8, 9, 10});
  const auto samples = scaled(fields::make(Content::waves, shape), 1e-40);
  for (const api::Options& options :
       {at(Quality::scale, 0.01), at(Quality::max_error, 1e-42), lapped_at(Quality::max_error, 1e-42)}) {
    const Trip expected = round_trip(shape, samples, options);
    const unsigned usual = _mm_getcsr();
    _mm_setcsr(usual | flush_bits);
    for (const Backend where : {Backend::reference, backend()}) {
      EXPECT_TRUE(encoded(shape, samples, on(where, options)) == expected.stream);
      EXPECT_TRUE(same_bits(decoded(expected.stream, {}, on(where)), expected.samples));
    }
    EXPECT_EQ(_mm_getcsr() & flush_bits, flush_bits);
    _mm_setcsr(usual);
  }
}
#endif

// Other samples pass through in between, so that anything left in the scratch would show.
TEST_P(Memory, AThousandRoundTripsOnOnePlanLeaveNoTrace) {
  const Shape shape = shaped({12, 40});
  const std::vector<float> inputs[] = {fields::make(Content::waves, shape),
                                       fields::make(Content::noise, shape)};
  for (const Transform transform : {Transform::best, Transform::lapped}) {
    api::Options options = ans_by(transform, Quality::max_error, 0.01);
    options.threads = 1;
    const Trip<float> expected[] = {round_trip(shape, inputs[0], options),
                                    round_trip(shape, inputs[1], options)};
    api::Plan plan(shape, SampleType::f32, on(backend(), options));
    const View view = View::of(shape, {1, 0}, 0);
    const int trips = sized(1000, 4);
    size_t settled = 0;
    for (int trip = 0; trip < trips && !HasFailure(); ++trip) {
      if (trip == 2) settled = heap_bytes();
      expect_encodes_to(expected[trip % 2].stream, plan, view, inputs[trip % 2]);
      expect_decodes_to(expected[trip % 2].samples, plan, view, expected[trip % 2].stream);
    }
    // The allocator keeps a few freed pieces. The smallest piece lost in every trip would be more.
    EXPECT_LT(heap_bytes(), settled + 16000);
  }
}

}  // namespace
}  // namespace undula::reliability
