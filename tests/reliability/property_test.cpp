// Random requests. UNDULA_CASES sets their number and UNDULA_SEED the first, which a failure names.
#include <numeric>

#include "tests/reliability/views.hpp"

namespace undula::reliability {
namespace {

// Draws that are the same with every standard library.
class Draws {
 public:
  explicit Draws(uint64_t seed) : bits_(seed) {}

  uint64_t below(uint64_t count) { return bits_() % count; }
  bool one_in(uint64_t count) { return below(count) == 0; }
  double between(double least, double most) { return least + (most - least) * double(below(1000)) / 1000; }
  double power_of_ten(double least, double most) { return std::pow(10, between(least, most)); }

  // Lengths near a block's side are as likely as any others together.
  Shape shape(uint32_t most_blocks) {
    constexpr uint64_t edges[] = {1, 2, 3, 7, 8, 31, 32, 32, 33, 64, 65};
    for (;;) {
      Shape shape = {int(one_in(6) ? below(max_axes + 1) : 1 + below(3))};
      const uint64_t longest = shape.axes == 1 ? 70000 : shape.axes == 2 ? 300 : shape.axes == 3 ? 70 : 4;
      for (int axis = 0; axis < shape.axes; ++axis)
        shape.extent[axis] =
            one_in(2) && axis + 3 >= shape.axes ? edges[below(std::size(edges))] : 1 + below(longest);
      if (make_grid(shape, 0).blocks <= most_blocks) return shape;
    }
  }

  View view(const Shape& shape) {
    std::vector<int> order(shape.axes);
    std::iota(order.rbegin(), order.rend(), 0);
    if (one_in(3)) return View::of(shape, order, 0);
    for (int axis = 1; axis < shape.axes; ++axis) {
      if (one_in(3)) std::swap(order[axis], order[below(axis)]);
    }
    const auto gap = int64_t(below(3));
    const auto reversed = unsigned(one_in(2) ? below(256) : 0);
    return View::of(shape, order, gap, reversed, one_in(5) ? 2 : 1);
  }

  Window window(const Shape& shape) {
    Window window;
    for (int axis = 0; axis < shape.axes; ++axis) {
      window.begin[axis] = one_in(3) ? 0 : below(shape.extent[axis]);
      window.end[axis] =
          shape.extent[axis] - (one_in(3) ? 0 : below(shape.extent[axis] - window.begin[axis]));
    }
    return window;
  }

  api::Options options(int rank, double amplitude) {
    api::Options options;
    options.quality = Quality(below(7) % 5);
    options.threads = 1 + int(below(3));
    const double relative = power_of_ten(-9, 1);
    const double absolute = clamp(relative * amplitude, 5e-324, 1e308);
    const double values[] = {relative, absolute, between(1, 160), one_in(12) ? 0 : absolute,
                             power_of_ten(-0.2, 2.5)};
    options.value = values[int(options.quality)];
    options.codec = codec(rank, options.quality != Quality::scale && options.quality != Quality::step);
    if (options.codec == Codec::ans && !one_in(6))
      options.transform = one_in(2) ? Transform::lapped : Transform(below(3));
    options.bin_centres = !one_in(8);
    return options;
  }

 private:
  Codec codec(int rank, bool for_target) {
    if (one_in(4)) return Codec::ans;
    for (;;) {
      const CodecRow& row = codec_table()[below(codec_table().size())];
      if (row.on_gpu && rank >= row.least_rank && rank <= row.most_rank &&
          (row.meets_targets() || !for_target))
        return row.codec;
    }
  }

  std::mt19937_64 bits_;
};

class Property : public BackendTest {
 protected:
  // Returns the oracle's stream, or nothing if even the coarsest one does not fit a ratio.
  template <class Sample>
  static std::optional<Stream> stream_if_it_fits(const Shape& shape, const std::vector<Sample>& samples,
                                                 const api::Options& options) {
    try {
      return encoded(shape, samples, on(Backend::reference, options));
    } catch (const Failure&) {
      EXPECT_THAT(refusal(Fault::capacity, [&] { encoded(shape, samples, on(backend(), options)); }),
                  HasSubstr("the ratio leaves"));
      return {};
    }
  }

  template <class Sample>
  static void try_request(Draws& draws) {
    const Shape shape = draws.shape(12);
    const auto content = Content(draws.below(int(Content::patterns) + 1));
    const double decades = sizeof(Sample) == 4 ? 41 : 308;
    const double amplitude = draws.one_in(2) ? 1 : draws.power_of_ten(-decades, decades);
    const auto samples = scaled(fields::make<Sample>(content, shape, draws.below(1000)), amplitude);
    api::Options options = draws.options(make_grid(shape).rank, amplitude);
    SCOPED_TRACE(testing::Message() << text_of(shape, options) << ", content " << int(content) << " times "
                                    << amplitude << ", " << api::name_of(type_of<Sample>));
    const std::optional<Stream> stream = stream_if_it_fits(shape, samples, options);
    if (!stream) return;
    const auto result = decoded<Sample>(*stream, {}, on(Backend::reference));
    expect_promises(samples, result, options);

    // The size of the scratch must change nothing.
    options.tuning.batch_blocks = draws.one_in(2) ? 1 + draws.below(6) : 0;
    api::Plan plan(shape, type_of<Sample>, on(backend(), options));
    EXPECT_LE(stream->size(), plan.max_stream_bytes());
    expect_encodes_to(*stream, plan, draws.view(shape), samples);
    expect_decodes_to(result, plan, draws.view(shape), *stream);
    const Window window = draws.window(shape);
    const View view = draws.view(shape_of(window, shape.axes));
    api::Plan oracle(shape, type_of<Sample>, on(Backend::reference, options));
    for (api::Plan* decoder : {&oracle, &plan})
      expect_decodes_to(cut(shape, result, window), *decoder, view, *stream, window);
  }
};
UNDULA_BACKEND_SUITE(Property);

TEST_P(Property, BackendsAgreeTargetsHoldAndWindowsAreSlices) {
  const uint64_t first = setting("UNDULA_SEED", sized(0, 1000 * GetParam()));
  const uint64_t cases = setting("UNDULA_CASES", sized(150, 15));
  for (uint64_t seed = first; seed < first + cases && !HasFailure(); ++seed) {
    SCOPED_TRACE("UNDULA_SEED=" + std::to_string(seed));
    Draws draws(seed);
    (draws.one_in(3) ? try_request<double> : try_request<float>)(draws);
  }
}

}  // namespace
}  // namespace undula::reliability
