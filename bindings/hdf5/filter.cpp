// The HDF5 filter plugin: each chunk is one Undula stream.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "api/plan.hpp"
#include "bindings/hdf5/host.hpp"
#include "core/failure.hpp"

namespace undula::hdf5 {
namespace {

// From HDF5's range for testing, 256 to 511: it is not registered with The HDF Group.
constexpr int filter_id = 389;

// The filter's values, which files keep. The user gives the first three or four; the rest describe a chunk.
enum Value {
  quality_value,  // 1 scale, 2 step, 3 snr, 4 max_error
  low_value,      // the quality's binary64
  high_value,
  codec_value,  // the codec's number in streams, or 0 for auto; plus `idempotent_bit`
  sample_bytes_value,
  big_endian_value,
  axes_value,
  extent_value,  // After the extents comes the fill value's binary64, if that is a marker.
};
constexpr unsigned idempotent_bit = 256;
constexpr size_t max_values = size_t(extent_value) + max_axes + 2;
using Values = std::span<const unsigned>;

struct Chunk {
  Shape shape;
  SampleType type;
  bool big_endian;
  std::vector<double> markers = {};

  size_t bytes() const { return sample_count(shape) * sample_bytes(type); }
};

[[noreturn]] void refuse(const std::string& message) { throw Failure(Fault::argument, message); }

double binary64_in(Values pair) { return bits_as<double>(uint64_t(pair[1]) << 32 | pair[0]); }

api::Options options_from(Values values, const Chunk& chunk) {
  if (values[quality_value] < 1 || values[quality_value] > 4) {
    refuse("the first filter value must be 1 (scale), 2 (step), 3 (snr) or 4 (max_error)");
  }
  const unsigned codec = values[codec_value] & ~idempotent_bit;
  if (codec >= unsigned(Codec::cvx)) refuse("the fourth filter value must be 0 or a codec but cvx");
  api::Options options;
  options.quality = Quality(values[quality_value] - 1);
  options.value = binary64_in(values.subspan(low_value));
  if (codec != 0) options.codec = Codec(codec);
  options.idempotent = (values[codec_value] & idempotent_bit) != 0;
  options.is_chunk = true;
  options.missing = chunk.markers;
  return options;
}

Chunk chunk_from(Values values) {
  const size_t end = size_t(extent_value) + (values.size() < extent_value ? 0 : values[axes_value]);
  if ((values.size() != end && values.size() != end + 2) || values[axes_value] > max_axes ||
      (values[sample_bytes_value] != 4 && values[sample_bytes_value] != 8)) {
    refuse("the data set's filter values are damaged, or those of another filter with the same number");
  }
  Chunk chunk = {{int(values[axes_value])},
                 values[sample_bytes_value] == 4 ? SampleType::f32 : SampleType::f64,
                 values[big_endian_value] != 0};
  std::ranges::copy(values.subspan(extent_value, chunk.shape.axes), chunk.shape.extent);
  if (values.size() > end) chunk.markers = {binary64_in(values.subspan(end))};
  return chunk;
}

void describe_samples(const Host& host, Id type, std::vector<unsigned>& values) {
  const auto bytes = host.call<size_t>("H5Tget_size", type);
  if (host.call("H5Tget_class", type) != float_class || (bytes != 4 && bytes != 8) ||
      host.call("H5Tget_order", type) > big_endian_order) {
    refuse("the samples must be 32-bit or 64-bit IEEE floats");
  }
  values.push_back(unsigned(bytes));
  values.push_back(unsigned(host.call("H5Tget_order", type)));
}

void describe_shape(const Host& host, Id properties, std::vector<unsigned>& values) {
  uint64_t extents[max_axes] = {};
  const int axes = host.call("H5Pget_chunk", properties, max_axes, &extents[0]);
  if (axes > max_axes) refuse("a data set has at most 8 axes");
  values.push_back(axes);
  for (int axis = 0; axis < axes; ++axis) {
    if (extents[axis] > UINT32_MAX) refuse("a chunk's side must be under 2^32");
    values.push_back(unsigned(extents[axis]));
  }
}

template <class Sample>
Sample fill_value(const Host& host, Id properties, Id type, bool big_endian) {
  int defined = 0;
  host.call("H5Pfill_value_defined", properties, &defined);
  std::array<std::byte, sizeof(Sample)> bytes = {};
  if (defined == users_fill_value)
    host.call("H5Pget_fill_value", properties, type, static_cast<void*>(&bytes));
  if (big_endian) std::ranges::reverse(bytes);
  return std::bit_cast<Sample>(bytes);
}

// A fill value marks the samples that were never written. Only 0, the default, is as likely to be a live
// sample.
void describe_fill_value(const Host& host, Id properties, Id type, const Chunk& chunk,
                         std::vector<unsigned>& values) {
  const double fill = chunk.type == SampleType::f32
                          ? fill_value<float>(host, properties, type, chunk.big_endian)
                          : fill_value<double>(host, properties, type, chunk.big_endian);
  if (!is_finite(fill) || fill == 0) return;
  values.insert(values.end(), {unsigned(bits_as<uint64_t>(fill)), unsigned(bits_as<uint64_t>(fill) >> 32)});
}

// An optional filter that fails on a chunk is skipped in silence, so every refusal comes here, at creation.
void prepare(const Host& host, Id properties, Id type) {
  unsigned flags = 0;
  std::vector<unsigned> values(max_values);
  size_t count = values.size();
  const int first = host.call("H5Pget_filter2", properties, 0U, &flags, &count, values.data(), size_t(0),
                              static_cast<char*>(nullptr), static_cast<unsigned*>(nullptr));
  if (first != filter_id)
    refuse("no filter, such as shuffle, may come before this one: it needs the samples");
  if (count < codec_value)
    refuse("the filter takes three values: the kind of quality, and its binary64 in two");
  values.resize(sample_bytes_value);
  describe_samples(host, type, values);
  describe_shape(host, properties, values);
  const Chunk chunk = chunk_from(values);
  api::resolve(chunk.shape, options_from(values, chunk));
  describe_fill_value(host, properties, type, chunk, values);
  host.call("H5Pmodify_filter", properties, filter_id, flags, values.size(), values.data());
}

void swap_bytes(const Chunk& chunk, std::byte* samples) {
  const size_t width = sample_bytes(chunk.type);
  const size_t bytes = chunk.bytes();
  for (size_t at = 0; at < bytes; at += width) std::reverse(samples + at, samples + at + width);
}

// HDF5 releases a filter's result with free().
struct Result {
  explicit Result(size_t room) : capacity(room), data(static_cast<std::byte*>(std::malloc(room)), std::free) {
    if (!data) throw std::bad_alloc();
  }

  size_t capacity, bytes = 0;
  std::unique_ptr<std::byte, void (*)(void*)> data;
};

Result encode(Values values, Bytes samples) {
  const Chunk chunk = chunk_from(values);
  if (samples.size() != chunk.bytes()) refuse("the chunk does not have the size that the filter values give");
  std::vector<std::byte> swapped;
  if (chunk.big_endian) {
    swapped.assign(samples.begin(), samples.end());
    swap_bytes(chunk, swapped.data());
    samples = swapped;
  }
  api::Plan plan(chunk.shape, chunk.type, options_from(values, chunk));
  Result result(plan.max_stream_bytes());
  result.bytes = plan.encode({.data = samples.data()}, std::span(result.data.get(), result.capacity));
  return result;
}

Result decode(Values values, Bytes stream) {
  const Chunk chunk = chunk_from(values);
  const Header header = read_preamble(stream, stream.size());
  if (header.type != chunk.type || sample_count(header.shape) != sample_count(chunk.shape)) {
    throw Failure(Fault::corrupt, "the stream holds " + shape_text(header.shape) + " samples, not its chunk");
  }
  Result result(chunk.bytes());
  api::Plan(header, {}).decode(stream, {.data = result.data.get()});
  if (chunk.big_endian) swap_bytes(chunk, result.data.get());
  result.bytes = result.capacity;
  return result;
}

int set_local(Id properties, Id type, Id /*space*/) {
  const Host host(__builtin_return_address(0));
  try {
    prepare(host, properties, type);
    return 0;
  } catch (const std::exception& error) {
    host.report(error.what());
    return -1;
  }
}

size_t filter(unsigned flags, size_t count, const unsigned* values, size_t bytes, size_t* capacity,
              void** buffer) {
  try {
    const Bytes input(static_cast<const std::byte*>(*buffer), bytes);
    Result result =
        (flags & reverse_flag) != 0 ? decode({values, count}, input) : encode({values, count}, input);
    std::free(*buffer);
    *buffer = result.data.release();
    *capacity = result.capacity;
    return result.bytes;
  } catch (const std::exception& error) {
    Host(__builtin_return_address(0)).report(error.what());
    return 0;
  }
}

constexpr FilterClass filter_class = {1, filter_id, 1, 1, "undula", nullptr, set_local, filter};

}  // namespace
}  // namespace undula::hdf5

// NOLINTBEGIN(readability-identifier-naming): HDF5 looks these names up
extern "C" __attribute__((visibility("default"))) int H5PLget_plugin_type() { return 0; }  // H5PL_TYPE_FILTER
extern "C" __attribute__((visibility("default"))) const void* H5PLget_plugin_info() {
  return &undula::hdf5::filter_class;
}
// NOLINTEND(readability-identifier-naming)
