// Tests of one backend beside the oracle. The program with the test layer runs each on `cpu` and on the three
// played devices; the other program runs it on the GPU.
#pragma once

#include <cstdlib>

#include "io/file.hpp"
#include "tests/api/support.hpp"
#include "tests/emulator/gpu_test.hpp"
#include "tests/fuzz/streams.hpp"

namespace undula::reliability {

using namespace api_test;
using api::Backend;
using fields::Content;
using fuzz::ans_by, fuzz::lapped_at;

constexpr int on_cpu = -1;  // in place of a test device

inline std::vector<int> places() {
  std::vector<int> places = gpu::test_devices();
  if (places.size() > 1) places.insert(places.begin(), on_cpu);
  return places;
}

inline std::string place_name(const testing::TestParamInfo<int>& place) {
  return place.param == on_cpu ? "cpu" : gpu::device_name(place);
}

inline uint64_t setting(const char* variable, uint64_t fallback) {
  const char* text = std::getenv(variable);
  return text == nullptr ? fallback : std::stoull(text);
}

inline api::Options on(Backend backend, api::Options options = {}) {
  options.backend = backend;
  return options;
}

template <class Sample>
constexpr SampleType type_of = sizeof(Sample) == 4 ? SampleType::f32 : SampleType::f64;

// A copy of some values where a backend works on them in place.
template <class T>
class Resident {
 public:
  Resident(Backend backend, const std::vector<T>& values) {
    if (backend == Backend::gpu && !values.empty()) {
      device_ = gpu::to_device(values);
    } else {
      host_ = values;
    }
  }

  T* data() { return device_.size() > 0 ? device_.as<T>() : host_.data(); }
  std::vector<T> values() const { return device_.size() > 0 ? gpu::to_host<T>(device_) : host_; }

 private:
  std::vector<T> host_;
  gpu::Buffer device_;
};

struct Errors {
  double snr_db;       // of the finite samples
  double largest;      // infinite if a finite sample did not stay finite
  bool others_intact;  // NaN and infinity, bit for bit
};

// In long double, whose range holds the square of any binary64.
template <class Sample>
Errors errors_of(const std::vector<Sample>& original, const std::vector<Sample>& result) {
  long double signal = 0, noise = 0, largest = 0;
  bool others_intact = true;
  for (size_t i = 0; i < original.size(); ++i) {
    if (!std::isfinite(original[i])) {
      others_intact &= same_bits<Sample>({original[i]}, {result[i]});
      continue;
    }
    const long double value = original[i];
    const long double error = std::isfinite(result[i]) ? std::abs(value - result[i]) : HUGE_VALL;
    signal += value * value;
    noise += error * error;
    largest = std::max(largest, error);
  }
  const double snr_db = noise == 0 ? HUGE_VAL : double(10 * std::log10(signal / noise));
  return {snr_db, double(std::min<long double>(largest, HUGE_VAL)), others_intact};
}

inline std::string text_of(const Shape& shape, const api::Options& options) {
  testing::Message text;
  text << shape_text(shape) << ", " << (options.codec ? api::name_of(*options.codec) : "auto") << ", "
       << (options.transform ? api::name_of(*options.transform) : "auto") << ", "
       << api::name_of(options.quality) << " " << options.value << ", batches of "
       << options.tuning.batch_blocks;
  return text.GetString();
}

template <class Sample>
std::vector<Sample> cut(const Shape& shape, const std::vector<Sample>& samples, const Window& window) {
  const api::Strides strides = api::packed_strides(shape);
  size_t first = 0;
  for (int axis = 0; axis < shape.axes; ++axis) first += window.begin[axis] * size_t(strides[axis]);
  const Shape part = shape_of(window, shape.axes);
  std::vector<Sample> result(sample_count(part));
  api::copy_array(part, type_of<Sample>, result.data(), nullptr, &samples[first], strides.data());
  return result;
}

// Checks what must hold for any input.
template <class Sample>
Errors expect_promises(const std::vector<Sample>& original, const std::vector<Sample>& result,
                       const api::Options& options) {
  const Errors errors = errors_of(original, result);
  EXPECT_TRUE(errors.others_intact);
  EXPECT_TRUE(
      std::ranges::equal(original, result, [](Sample a, Sample b) { return is_finite(a) == is_finite(b); }));
  EXPECT_GE(errors.snr_db, options.quality == Quality::snr ? options.value : -HUGE_VAL);
  EXPECT_LE(errors.largest, options.quality == Quality::max_error ? options.value : HUGE_VAL);
  const bool lossless = options.quality == Quality::max_error && options.value == 0;
  EXPECT_TRUE(!lossless || same_bits(original, result));
  return errors;
}

template <class Sample>
std::vector<Sample> scaled(std::vector<Sample> samples, double amplitude) {
  const double most = std::numeric_limits<Sample>::max();
  for (Sample& sample : samples) {
    if (is_finite(sample)) sample = Sample(clamp(double(sample) * amplitude, -most, most));
  }
  return samples;
}

inline Stream contents_of(const std::string& path) {
  const io::Mapping file = io::Mapping::of_file(path);
  return {file.bytes().begin(), file.bytes().end()};
}

template <class Sample>
struct Trip {
  Stream stream;
  std::vector<Sample> samples;
  Errors errors;
};

class BackendTest : public gpu::GpuTest {
 protected:
  void SetUp() override {
    if (GetParam() != on_cpu) GpuTest::SetUp();
  }

  static Backend backend() { return GetParam() == on_cpu ? Backend::cpu : Backend::gpu; }
  static bool emulated() { return GetParam() > 0; }

  // Returns the backend under test, unless it has no kernels for the codec.
  static Backend backend_for(Codec codec) { return row_of(codec).on_gpu ? backend() : Backend::cpu; }
  static Backend backend_for(const Stream& stream) { return backend_for(api::inspect(stream).codec); }

  // The test layer is slow, so it takes smaller cases. UNDULA_SMALL=1 gives those to a simulated GPU too.
  static bool takes_small_cases() { return emulated() || setting("UNDULA_SMALL", 0) != 0; }
  template <class T>
  static T sized(const T& full, const T& small) {
    return takes_small_cases() ? small : full;
  }

  // Makes the oracle's round trip, which the backend must repeat to the bit. Where the oracle would take too
  // long, the backend `cpu` stands in for it.
  template <class Sample>
  Trip<Sample> round_trip(const Shape& shape, const std::vector<Sample>& samples, const api::Options& options,
                          Backend standard = Backend::reference) {
    SCOPED_TRACE(text_of(shape, options));
    api::Plan oracle(shape, type_of<Sample>, on(standard, options));
    const Stream stream = oracle.encode({.data = samples.data()});
    const auto result = decoded<Sample>(stream, {}, on(standard));
    EXPECT_LE(stream.size(), oracle.max_stream_bytes());
    EXPECT_TRUE(encoded(shape, samples, on(backend(), options)) == stream);
    EXPECT_TRUE(same_bits(decoded<Sample>(stream, {}, on(backend(), options)), result));
    return {stream, result, expect_promises(samples, result, options)};
  }
};

}  // namespace undula::reliability

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a class name.
#define UNDULA_BACKEND_SUITE(Name) INSTANTIATE_TEST_SUITE_P(, Name, testing::ValuesIn(places()), place_name)
// NOLINTEND(bugprone-macro-parentheses)
