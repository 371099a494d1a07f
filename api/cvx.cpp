#include "api/cvx.hpp"

#include "api/strided.hpp"
#include "core/failure.hpp"
#include "cvx/codec.hpp"

namespace undula::api {
namespace {

cvx::Request request_of(const Shape& shape, const Options& options, double rms) {
  return {shape, options.cvx_block, options.cvx_local_rms, options.quality, options.value,
          rms,   options.threads};
}

bool is_usable(const Shape& shape, const void* data, const int64_t* strides) {
  return is_packed(shape, strides) && reinterpret_cast<uintptr_t>(data) % alignof(float) == 0;
}

}  // namespace

uint64_t max_cvx_bytes(const Shape& shape, SampleType type, const Options& options) {
  if (type != SampleType::f32)
    throw Failure(Fault::unsupported, "the codec cvx holds only f32; all others hold f64");
  return cvx::max_stream_bytes(request_of(shape, options, -1));
}

std::vector<std::byte> encode_cvx(const Shape& shape, const Options& options, const Input& input) {
  if (!input.metadata.empty()) {
    throw Failure(Fault::unsupported,
                  "the codec cvx has no room for metadata such as headers; all others have");
  }
  const cvx::Request request = request_of(shape, options, input.rms);
  if (is_usable(shape, input.data, input.strides))
    return cvx::encode(request, static_cast<const float*>(input.data));
  std::vector<float> packed(sample_count(shape));
  copy_array(shape, SampleType::f32, packed.data(), nullptr, input.data, input.strides);
  return cvx::encode(request, packed.data());
}

void decode_cvx(const Shape& shape, Bytes stream, int threads, const Output& output) {
  const Window window = output.window.value_or(whole(shape));
  const Shape part = shape_of(window, shape.axes);
  if (sample_count(part) == 0) return;
  if (sample_count(part) == sample_count(shape) && is_usable(shape, output.data, output.strides)) {
    return cvx::decode(stream, static_cast<float*>(output.data), threads);
  }
  std::vector<float> packed(sample_count(shape));
  cvx::decode(stream, packed.data(), threads);
  const Strides strides = packed_strides(shape);
  const float* first = packed.data();
  for (int axis = 0; axis < shape.axes; ++axis) first += window.begin[axis] * strides[axis];
  copy_array(part, SampleType::f32, output.data, output.strides, first, strides.data());
}

}  // namespace undula::api
