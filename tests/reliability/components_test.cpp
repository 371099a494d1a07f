// Arrays whose short last axis holds the components of each sample.
#include "tests/reliability/backends.hpp"

namespace undula::reliability {
namespace {

class Components : public BackendTest {};
UNDULA_BACKEND_SUITE(Components);

Shape with_last_axis_first(Shape shape) {
  std::rotate(shape.extent, shape.extent + shape.axes - 1, shape.extent + shape.axes);
  return shape;
}

// Takes the components from one after another to side by side.
std::vector<float> interleaved(const std::vector<float>& samples, size_t components) {
  const size_t points = samples.size() / components;
  std::vector<float> result(samples.size());
  for (size_t i = 0; i < samples.size(); ++i) result[i % points * components + i / points] = samples[i];
  return result;
}

Stream records_of(const Stream& stream) {
  return {stream.data() + api::inspect(stream).records_offset(), stream.data() + stream.size()};
}

TEST_P(Components, TakeTheRecordsThatTheyWouldAsTheFirstAxis) {
  for (const Shape& shape : sized<std::vector<Shape>>(
           {shaped({9, 20, 40, 3}), shaped({9, 10, 34, 9}), shaped({50, 70, 2}), shaped({3000, 2})},
           {shaped({8, 9, 10, 2})})) {
    const Shape apart = with_last_axis_first(shape);
    const auto samples = fields::make(Content::gaps, apart);
    for (const api::Options& options :
         {at(Quality::scale, 0.01), at(Quality::max_error, 0.01), lapped_at(Quality::snr, 30)}) {
      const Trip first = round_trip(apart, samples, options);
      const Trip last = round_trip(shape, interleaved(samples, apart.extent[0]), options);
      const Header header = api::inspect(last.stream);
      EXPECT_TRUE(header.components && header.version == 2 && same_shape(header.shape, shape));
      EXPECT_TRUE(records_of(last.stream) == records_of(first.stream)) << text_of(shape, options);
      EXPECT_TRUE(same_bits(last.samples, interleaved(first.samples, apart.extent[0])));
    }
  }
}

TEST_P(Components, AWindowMayTakeSomeOfThem) {
  const Shape shape = shaped({8, 9, 40, 3});
  const Window window = {{1, 0, 30, 1}, {7, 9, 35, 3}};
  for (const api::Options& options : {at(Quality::step, 0.1), lapped_at(Quality::max_error, 0.1)}) {
    const Stream stream = encoded(shape, fields::make(Content::waves, shape), options);
    EXPECT_TRUE(same_bits(decoded(stream, window, on(backend())), cut(shape, decoded(stream), window)));
  }
}

TEST(ComponentAxis, IsShortAndShorterThanTheAxisBeforeItUnlessARankIsGiven) {
  const auto has_components = [](const Shape& shape, int rank = 0) {
    api::Options options;
    options.rank = rank;
    return api::resolve(shape, options).blocking.components;
  };
  for (const Shape& shape : {shaped({50, 4}), shaped({9, 50, 4, 1}), shaped({20, 20, 20, 9})})
    EXPECT_TRUE(has_components(shape)) << shape_text(shape);
  for (const Shape& shape : {shaped({3}), shaped({50, 50, 5}), shaped({50, 3, 3}), shaped({20, 20, 20, 10})})
    EXPECT_FALSE(has_components(shape)) << shape_text(shape);
  EXPECT_FALSE(has_components(shaped({50, 50, 3}), 3));
}

}  // namespace
}  // namespace undula::reliability
