#include "api/store/store.hpp"

#include <algorithm>

namespace undula::store {

Store::Store(const Shape& shape, SampleType type, const Request& request) {
  const DefaultFloatMode mode;
  description_ = Description::of(shape, type, request);
  configure(request);
  open(request, request.path.empty() ? nullptr : std::make_unique<File>(request.path, description_), {});
}

Store::Store(const Request& request) {
  const DefaultFloatMode mode;
  std::vector<Filed> found;
  auto file = std::make_unique<File>(request.path, found);
  description_ = file->description();
  configure(request);
  open(request, std::move(file), found);
}

Store::~Store() {
  try {
    flush();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a caller who wants to know flushes first
  }
}

// What a plan would refuse is refused here, before any file is replaced.
void Store::configure(const Request& request) {
  options_ = description_.options(request.coding);
  if (options_.backend == api::Backend::gpu) gpu::require_device();
  api::Options on_host = options_;
  on_host.backend = api::Backend::cpu;
  const api::Plan plan(description_.stream_shape(description_.group), description_.type, on_host);
  options_.threads = plan.threads();
  const Samples snapshot = Samples::packed(plan.shape(), plan.type(), nullptr);
  // A group's RMS can be far above that of the group before, and is cheap to measure.
  const bool lags_little = description_.group == 1 && !same_shape(snapshot.probe().shape, snapshot.shape);
  measuring_ = description_.quality != Quality::scale                      ? Measuring::never
               : lags_little && plan.settings().lapping == Lapping::always ? Measuring::in_one_pass
                                                                           : Measuring::beforehand;
}

void Store::open(const Request& request, std::unique_ptr<File> file, const std::vector<Filed>& found) {
  layers_.emplace(request, std::move(file), found);
  if (description_.budget > 0) budget_.emplace(description_);
  for (size_t number = 0; number < found.size(); ++number) {
    const Entry& entry = found[number].entry;
    if (budget_) budget_->add(number, entry);
    peak_ = max(peak_, entry.peak);
    size_ = entry.end();
  }
}

Coder& Store::coder_for(const Array& array) {
  if (array.device < 0) {
    if (!on_host_) on_host_ = make_cpu_coder(options_);
    return *on_host_;
  }
  if (options_.backend == api::Backend::cpu || options_.backend == api::Backend::reference)
    throw Failure(Fault::unsupported, "an array on a GPU needs the backend gpu, not " +
                                          std::string(api::name_of(options_.backend)));
  if (!on_device_) {
    const gpu::DeviceScope scope(array.device);
    on_device_ = make_gpu_coder(options_, layers_->transfers());
  }
  if (array.device == layers_->transfers().device()) return *on_device_;
  throw Failure(Fault::argument, "the array is on GPU " + std::to_string(array.device) +
                                     ", but the store works on GPU " +
                                     std::to_string(layers_->transfers().device()));
}

// `shape` has time as its first axis, which the caller's strides lack.
Samples Store::samples_of(const Array& array, const Shape& shape) const {
  require(array.data != nullptr, "the array's address is null");
  require(reinterpret_cast<uintptr_t>(array.data) % sample_bytes(description_.type) == 0,
          "a store's arrays must be aligned to the size of their samples");
  Samples samples = Samples::packed(shape, description_.type, const_cast<void*>(array.data));
  if (array.strides != nullptr) std::copy_n(array.strides, shape.axes - 1, samples.strides.begin() + 1);
  return samples;
}

Samples Store::Buffer::samples(Coder& wanted, const Shape& shape, SampleType type) {
  const uint64_t needed = sample_count(shape) * sample_bytes(type);
  if (coder != &wanted || bytes < needed) {
    *this = {};  // the old and the new need not fit together
    *this = {wanted.allocate(needed), needed, &wanted};
  }
  return Samples::packed(shape, type, memory.get());
}

void Store::flush() {
  end_group();
  settle();
  const gpu::DeviceScope scope(on_device_ ? layers_->transfers().device() : -1);
  layers_->flush();
  if (on_device_) on_device_->wait();
}

}  // namespace undula::store
