#include "api/device.hpp"

#include "api/debug.hpp"
#include "api/solutions.hpp"
#include "api/strided.hpp"
#include "core/codecs.hpp"

namespace undula::api {
namespace {

void* room_in(gpu::Buffer& buffer, size_t bytes) {
  if (buffer.size() < bytes) {
    buffer = {};  // the old and the new need not fit the device together
    buffer = gpu::Buffer(bytes);
  }
  return buffer.data();
}

void* upload_to(gpu::Buffer& buffer, const void* data, size_t bytes, gpu::Queue queue) {
  transfer(room_in(buffer, bytes), data, bytes, queue);
  return buffer.data();
}

bool in_place(const void* address, size_t alignment) {
  return gpu::is_device_pointer(address) && reinterpret_cast<uintptr_t>(address) % alignment == 0;
}

bool is_device_array(const void* data, SampleType type) {
  if (in_place(data, sample_bytes(type))) return true;
  if (!gpu::is_device_pointer(data)) return false;
  throw Failure(Fault::argument, "an array in device memory must be aligned to the size of its samples");
}

}  // namespace

void transfer(void* to, const void* from, size_t bytes, gpu::Queue queue) {
  if (bytes == 0) return;
  gpu::copy(to, from, bytes, queue);
  gpu::synchronize(queue);
}

Header inspect_on_device(const void* stream, uint64_t bytes, void* queue, std::vector<std::byte>& preamble) {
  preamble.resize(min<uint64_t>(bytes, max_header_bytes));
  transfer(preamble.data(), stream, preamble.size(), queue);
  preamble.resize(preamble_bytes(preamble, bytes));
  transfer(preamble.data(), stream, preamble.size(), queue);
  return read_preamble(preamble, bytes);
}

Device::Device(const gpu::Request& request) : request_(request) {
  if (const CodecRow* row = find_codec(request.settings.codec); !row->on_gpu) {
    throw Failure(Fault::unsupported,
                  "the codec " + std::string(row->name) + " runs on the backends cpu and reference, not gpu");
  }
  gpu::require_device();
  const gpu::DeviceInfo device = gpu::device_info();
  const uint32_t blocks = make_grid(request.shape, request.blocking).blocks;
  const ChosenTuning chosen = choose_tuning(solution_key(device.architecture, request.settings.codec, blocks),
                                            device.lds_bytes, request.tuning);
  request_.tuning = chosen.tuning;
  plan_ = std::make_unique<gpu::Plan>(request_);
  report_device_plan(*plan_, chosen.source);
}

Field Device::field(const void* data, const int64_t* strides, const Window& window) const {
  return make_field(request_.shape, request_.blocking, request_.type, data, strides, window);
}

Field Device::upload(const Input& input) {
  const Shape& shape = request_.shape;
  if (is_device_array(input.data, request_.type)) return field(input.data, input.strides, whole(shape));
  const size_t bytes = sample_count(shape) * sample_bytes(request_.type);
  const void* data = input.data;
  if (!is_packed(shape, input.strides)) {
    packed_.resize(bytes);
    copy_array(shape, request_.type, packed_.data(), nullptr, input.data, input.strides);
    data = packed_.data();
  }
  return field(upload_to(samples_, data, bytes, input.queue), nullptr, whole(shape));
}

Bytes Device::encode(const Input& input, std::span<std::byte> buffer, uint64_t worst_case) {
  plan_->require_own_device();
  if (!in_place(buffer.data(), 4))
    buffer = {static_cast<std::byte*>(room_in(stream_, worst_case)), worst_case};
  plan_->encode({.field = upload(input),
                 .stream = buffer.data(),
                 .capacity = buffer.size(),
                 .metadata = upload_to(extras_, input.metadata.data(), input.metadata.size(), input.queue),
                 .metadata_bytes = uint32_t(input.metadata.size()),
                 .rms = input.rms,
                 .queue = input.queue});
  return buffer.first(plan_->wait());
}

void Device::decode(Bytes stream, bool lapped, const Output& output) {
  plan_->require_own_device();
  const bool usable = in_place(stream.data(), 4);
  const void* source =
      usable ? stream.data() : upload_to(stream_, stream.data(), stream.size(), output.queue);
  const Window window = output.window.value_or(whole(request_.shape));
  const Shape shape = shape_of(window, request_.shape.axes);
  const size_t bytes = sample_count(shape) * sample_bytes(request_.type);
  const bool direct = is_device_array(output.data, request_.type);
  const Field target =
      direct ? field(output.data, output.strides, window) : field(room_in(samples_, bytes), nullptr, window);
  plan_->decode(
      {.window = target, .stream = source, .bytes = stream.size(), .lapped = lapped, .queue = output.queue});
  plan_->wait();
  if (direct) return;
  if (is_packed(shape, output.strides)) return transfer(output.data, target.data, bytes, output.queue);
  packed_.resize(bytes);
  transfer(packed_.data(), target.data, bytes, output.queue);
  copy_array(shape, request_.type, output.data, output.strides, packed_.data(), nullptr);
}

double Device::rms(const Input& input) {
  plan_->require_own_device();
  double rms = 0;
  plan_->measure_rms(upload(input), static_cast<double*>(room_in(extras_, sizeof rms)), input.queue);
  transfer(&rms, extras_.data(), sizeof rms, input.queue);
  return rms;
}

}  // namespace undula::api
