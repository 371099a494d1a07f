// Plans and stream headers. The package's Python side prepares the arrays; here they are checked against the
// plan and coded without the GIL.
#include <mutex>

#include "bindings/python/support.hpp"
#include "gpu/platform/runtime.hpp"
#include "io/complex.hpp"

namespace undula::python {
namespace {

using Stream = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig>;

Bytes bytes_of(const Stream& stream) { return std::as_bytes(std::span(stream.data(), stream.size())); }
gpu::Queue as_queue(uintptr_t handle) { return reinterpret_cast<gpu::Queue>(handle); }

// A header that no longer points into its stream.
struct Inspected {
  Header header;
  bool complex;
};

// A stream from a later Undula is a StreamError too.
Inspected inspect(const Stream& stream, uintptr_t queue) {
  const int device = device_of(Source(stream));
  const Unlocked unlocked;
  const gpu::DeviceScope scope(device);
  std::vector<std::byte> preamble;
  try {
    Header header = device >= 0
                        ? api::inspect_on_device(stream.data(), stream.size(), as_queue(queue), preamble)
                        : api::inspect(bytes_of(stream));
    const bool complex = io::is_complex(header.shape, header.metadata);
    header.metadata = header.index = header.restoration = {};
    return {header, complex};
  } catch (const Failure& failure) {
    if (failure.fault() != Fault::unsupported) throw;
    throw Failure(Fault::corrupt, failure.what());
  }
}

// Gives the fields of `undula.Info`, with the name of the type.
nb::tuple describe(const Inspected& inspected) {
  const Header& header = inspected.header;
  Extents shape = extents_of(header.shape);
  if (inspected.complex) shape.pop_back();
  const double bound = header.quantization.bound / (inspected.complex ? io::part_of_complex_bound : 1);
  return nb::make_tuple(shape, io::dtype_name(header.type, inspected.complex),
                        api::name_of(header.codec).data(), header.quantization.step, bound,
                        header.stream_bytes, header.payload_bytes);
}

api::Plan encoder_for(Extents shape, SampleType type, bool complex, api::Options options) {
  if (!complex) return {shape_from(shape), type, options};
  require(shape.size() < max_axes, "a complex array has at most 7 axes");
  if (options.codec == Codec::cvx)
    throw Failure(Fault::unsupported, "the codec cvx does not take complex samples");
  shape.push_back(2);
  if (options.quality == Quality::max_error) options.value *= io::part_of_complex_bound;
  return {shape_from(shape), type, options};
}

// A plan for the host, or for one GPU. Threads take turns at it.
class Plan {
 public:
  Plan(const Extents& shape, const std::string& part_type, bool complex, const api::Options& options,
       int device)
      : device_(device), complex_(complex) {
    const gpu::DeviceScope scope(device);
    plan_.emplace(encoder_for(shape, api::parse_sample_type(part_type), complex, options));
  }

  Plan(const Inspected& stream, const api::Options& options, int device)
      : device_(device), complex_(stream.complex) {
    const gpu::DeviceScope scope(device);
    plan_.emplace(stream.header, options);
  }

  uint64_t max_stream_bytes() const { return plan_->max_stream_bytes(metadata().size()); }

  nb::bytes encode(const Source& array) {
    const Samples samples = input_from(array);
    std::vector<std::byte> stream;
    run(nullptr, [&](const Progress& progress) {
      stream = plan_->encode({.data = samples.data,
                              .strides = samples.strides.data(),
                              .metadata = metadata(),
                              .progress = progress});
      last_bytes_ = stream.size();
    });
    return nb::bytes(stream.data(), stream.size());
  }

  // Only enqueues if it may, and if both arrays are on the GPU. `rms` is the caller's, or negative.
  void encode_into(const Source& array, nb::handle out, uintptr_t queue, bool may_enqueue, double rms) {
    const Source room = writable(out, "out");
    if (room.dtype() != nb::dtype<uint8_t>() || room.ndim() != 1 || (room.size() > 1 && room.stride(0) != 1))
      throw nb::type_error("out must be a contiguous array of uint8 with one axis");
    const Samples samples = input_from(array);
    const bool enqueues = both_here(samples.device, device_of(room)) && may_enqueue;
    const std::span stream(static_cast<std::byte*>(const_cast<void*>(room.data())), room.size());
    run(as_queue(queue), [&](const Progress& progress) {
      if (!enqueues) {
        last_bytes_ = plan_->encode(
            {samples.data, samples.strides.data(), metadata(), rms, progress, as_queue(queue)}, stream);
        return;
      }
      plan_->device().encode({.field = plan_->field(samples.data, samples.strides.data()),
                              .stream = stream.data(),
                              .capacity = stream.size(),
                              .metadata = metadata_on_device(as_queue(queue)),
                              .metadata_bytes = uint32_t(metadata().size()),
                              .rms = rms,
                              .queue = as_queue(queue)});
      note_enqueued(as_queue(queue));
    });
  }

  void decode(const Stream& stream, nb::handle out, Extents begin, Extents end, uintptr_t queue,
              bool may_enqueue) {
    if (complex_) {
      begin.push_back(0);
      end.push_back(2);
    }
    const Window window = window_from(begin, end);
    const Source target = writable(out, "out");
    Samples samples(target);
    samples.take_unit_axes_of(shape_of(window, plan_->shape().axes));
    samples.require(shape_of(window, plan_->shape().axes), plan_->type(), complex_, "out",
                    "what is decompressed has");
    const bool enqueues = both_here(samples.device, device_of(Source(stream))) && may_enqueue;
    run(as_queue(queue), [&](const Progress& progress) {
      if (!enqueues) {
        plan_->decode(bytes_of(stream),
                      {samples.data, samples.strides.data(), window, progress, as_queue(queue)});
        return;
      }
      plan_->device().decode({.window = plan_->field(samples.data, samples.strides.data(), window),
                              .stream = stream.data(),
                              .bytes = stream.size(),
                              .queue = as_queue(queue)});
      note_enqueued(as_queue(queue));
    });
  }

  // The caller's queue may be gone by now, so the outcome is read on the plan's own.
  uint64_t wait() {
    const Unlocked unlocked;
    const std::scoped_lock lock(mutex_);
    if (last_bytes_) return *last_bytes_;
    const gpu::DeviceScope scope(device_);
    gpu::Outcome outcome = {};
    enqueued_->done.make_wait(enqueued_->queue);
    gpu::copy(&outcome, plan_->device().outcome(), sizeof outcome, enqueued_->queue);
    gpu::synchronize(enqueued_->queue);
    gpu::check(outcome);
    return outcome.stream_bytes;
  }

 private:
  struct Enqueued {
    gpu::Event done{false};
    gpu::OwnedQueue queue;
  };

  Bytes metadata() const { return complex_ ? io::bytes_of(io::complex_tag) : Bytes(); }

  const void* metadata_on_device(gpu::Queue queue) {
    if (metadata_.size() < metadata().size()) {
      metadata_ = gpu::Buffer(metadata().size());
      gpu::copy(metadata_.data(), metadata().data(), metadata_.size(), queue);
    }
    return metadata_.data();
  }

  Samples input_from(const Source& array) const {
    const Samples samples(array);
    samples.require(plan_->shape(), plan_->type(), complex_, "the array", "the plan is for");
    return samples;
  }

  bool both_here(int first, int second) const {
    require((first < 0 || first == device_) && (second < 0 || second == device_),
            "the arrays are on different GPUs");
    return first >= 0 && second >= 0;
  }

  // Calls share the plan's scratch, so each follows the last one, on whichever queue that was.
  template <class Work>
  void run(gpu::Queue queue, const Work& work) {
    Unlocked unlocked;
    const std::scoped_lock lock(mutex_);
    const gpu::DeviceScope scope(device_);
    if (!last_bytes_ && !gpu::capturing(queue)) enqueued_->done.make_wait(queue);
    last_bytes_ = 0;
    work(unlocked.signal_check());
  }

  // Work that is captured into a graph runs later, and cannot be waited for here.
  void note_enqueued(gpu::Queue queue) {
    if (gpu::capturing(queue)) return;
    if (!enqueued_) enqueued_.emplace();
    enqueued_->done.record(queue);
    last_bytes_.reset();
  }

  int device_;
  bool complex_;
  std::optional<api::Plan> plan_;
  gpu::Buffer metadata_;
  std::mutex mutex_;
  std::optional<Enqueued> enqueued_;
  std::optional<uint64_t> last_bytes_ = 0;  // empty if the last call has only enqueued its work
};

}  // namespace

void define_plan(nb::module_& module) {
  using nb::arg;
  nb::class_<Inspected>(module, "Header")
      .def("describe", describe)
      .def_prop_ro("layout", [](const Inspected& stream) {
        return nb::make_tuple(stream.header.rank, stream.header.flags());
      });
  // A converted array would be a copy.
  module.def("inspect", inspect, arg().noconvert(), arg());
  nb::class_<Plan>(module, "Plan")
      .def(nb::init<const Extents&, const std::string&, bool, const api::Options&, int>())
      .def(nb::init<const Inspected&, const api::Options&, int>())
      .def_prop_ro("max_stream_bytes", &Plan::max_stream_bytes)
      .def("encode", &Plan::encode, arg().noconvert())
      .def("encode_into", &Plan::encode_into, arg().noconvert(), arg(), arg(), arg(), arg())
      .def("decode", &Plan::decode, arg().noconvert(), arg(), arg(), arg(), arg(), arg())
      .def("wait", &Plan::wait);
}

}  // namespace undula::python
