// undula._core. The package's Python side prepares the arrays; here they are checked against the plan and
// coded without the GIL.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <omp.h>

#include <algorithm>

#include "api/plan.hpp"
#include "api/strided.hpp"
#include "core/failure.hpp"
#include "gpu/platform/runtime.hpp"

namespace nb = nanobind;

namespace undula::python {
namespace {

using Samples = nb::ndarray<nb::ro>;
using Target = nb::ndarray<>;
using Stream = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig>;
using Room = nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig>;
using Extents = std::vector<uint64_t>;

Extents extents_of(const Shape& shape) { return {shape.extent, shape.extent + shape.axes}; }

Shape shape_from(const Extents& extents) {
  Shape shape = {int(extents.size())};
  sample_count(shape);  // refuses a number of axes that does not fit
  std::ranges::copy(extents, shape.extent);
  return shape;
}

template <class Array>
bool on_gpu(const Array& array) {
  return array.device_type() != nb::device::cpu::value;
}

// Makes the GPU of the arrays the current one while it lives.
class OnDevice {
 public:
  template <class... Arrays>
  explicit OnDevice(const Arrays&... arrays) {
    int device = -1;
    (note(arrays, device), ...);
    if (device < 0) return;
    before_ = gpu::current_device();
    gpu::set_device(device);
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() {
    try {
      if (before_ >= 0) gpu::set_device(before_);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the call has reported the broken runtime
    }
  }

 private:
  template <class Array>
  static void note(const Array& array, int& device) {
    if (!on_gpu(array)) return;
    gpu::require_device();
    if (array.size() > 0 && !gpu::is_device_pointer(array.data())) {
      throw Failure(Fault::device, "the array is on a kind of GPU that this build of Undula is not for");
    }
    if (device >= 0 && device != array.device_id())
      throw Failure(Fault::argument, "the arrays are on different GPUs");
    device = array.device_id();
  }

  int before_ = -1;
};

template <class Array>
SampleType type_of(const Array& array) {
  if (array.dtype() == nb::dtype<float>()) return SampleType::f32;
  if (array.dtype() == nb::dtype<double>()) return SampleType::f64;
  throw nb::type_error("the samples must be float32 or float64");
}

template <class Array>
Shape shape_of(const Array& array) {
  return shape_from(Extents(array.shape_ptr(), array.shape_ptr() + array.ndim()));
}

Bytes bytes_of(const Stream& stream) { return std::as_bytes(std::span(stream.data(), stream.size())); }

api::Options decoder_options(const std::string& backend, int threads, bool any_on_gpu) {
  api::Options options;
  options.backend = api::parse_backend(backend);
  options.threads = threads;
  if (!any_on_gpu) return options;
  if (options.backend != api::Backend::automatic && options.backend != api::Backend::gpu) {
    throw Failure(Fault::unsupported, "an array on a GPU needs the backend gpu, not " + backend);
  }
  options.backend = api::Backend::gpu;
  return options;
}

api::Options encoder_options(api::Options options, const std::string& quality, double value,
                             const std::string& codec, const std::string& transform, int rank) {
  options.quality = api::parse_quality(quality);
  options.value = value;
  options.codec = api::parse_codec(codec);
  options.transform = api::parse_transform(transform);
  options.rank = rank;
  return options;
}

void resolve(const Extents& shape, const api::Options& options) { api::resolve(shape_from(shape), options); }

nb::bytes encode(const nb::ndarray<nb::ro, nb::device::cpu>& array, const api::Options& options) {
  std::vector<std::byte> stream;
  const SampleType type = type_of(array);
  {
    const nb::gil_scoped_release unlocked;
    stream = api::Plan(shape_of(array), type, options)
                 .encode({.data = array.data(), .strides = array.stride_ptr()});
  }
  return nb::bytes(stream.data(), stream.size());
}

// `make_room(bytes)` allocates from the pool of the array's library, and `view` exports that. Gives the
// buffer and the stream's length.
nb::tuple encode_on_gpu(const Samples& array, const api::Options& options, const nb::callable& make_room,
                        const nb::callable& view) {
  const OnDevice device(array);
  api::Plan plan(shape_of(array), type_of(array), options);
  const nb::object buffer = make_room(plan.max_stream_bytes());
  const auto room = nb::cast<Room>(view(buffer), false);
  uint64_t bytes = 0;
  {
    const nb::gil_scoped_release unlocked;
    bytes = plan.encode({.data = array.data(), .strides = array.stride_ptr()},
                        std::as_writable_bytes(std::span(room.data(), room.size())));
  }
  return nb::make_tuple(buffer, bytes);
}

// A stream from a later Undula is a StreamError too.
Header header_of(const Stream& stream, std::vector<std::byte>& head) {
  const nb::gil_scoped_release unlocked;
  try {
    if (on_gpu(stream)) return api::inspect_on_device(stream.data(), stream.size(), nullptr, head);
    return api::inspect(bytes_of(stream));
  } catch (const Failure& failure) {
    if (failure.fault() != Fault::unsupported) throw;
    throw Failure(Fault::corrupt, failure.what());
  }
}

nb::tuple inspect(const Stream& stream) {
  const OnDevice device(stream);
  std::vector<std::byte> head;
  const Header header = header_of(stream, head);
  return nb::make_tuple(extents_of(header.shape), sample_bytes(header.type),
                        api::name_of(header.codec).data(), header.quantization.step,
                        header.quantization.bound, header.stream_bytes, header.payload_bytes);
}

// `out` lacks the axes on which the window is one index, so the unit axes of neither count.
api::Strides strides_for(const Shape& window, const Target& out) {
  api::Strides strides = {};
  size_t own = 0;
  const auto skip_unit_axes = [&] {
    while (own < out.ndim() && out.shape(own) == 1) ++own;
  };
  bool fits = true;
  for (int axis = 0; axis < window.axes && fits; ++axis) {
    if (window.extent[axis] == 1) continue;
    skip_unit_axes();
    fits = own < out.ndim() && out.shape(own) == window.extent[axis];
    if (fits) strides[axis] = out.stride(own++);
  }
  skip_unit_axes();
  if (!fits || own != out.ndim()) throw Failure(Fault::argument, "out does not have the window's shape");
  return strides;
}

void decode(const Stream& stream, const Target& out, const Extents& begin, const Extents& end,
            const api::Options& options) {
  const OnDevice device(stream, out);
  std::vector<std::byte> head;
  const Header header = header_of(stream, head);
  if (type_of(out) != header.type) {
    throw Failure(Fault::argument,
                  "out must hold the stream's type, " + std::string(api::name_of(header.type)));
  }
  Window window;
  std::copy_n(begin.begin(), min<size_t>(begin.size(), max_axes), window.begin);
  std::copy_n(end.begin(), min<size_t>(end.size(), max_axes), window.end);
  const api::Strides strides = strides_for(shape_of(window, header.shape.axes), out);
  const nb::gil_scoped_release unlocked;
  api::Plan(header, options)
      .decode(bytes_of(stream), {.data = out.data(), .strides = strides.data(), .window = window});
}

void translate(const std::exception_ptr& exception, void* stream_error) {
  try {
    std::rethrow_exception(exception);
  } catch (const Failure& failure) {
    const Fault fault = failure.fault();
    PyObject* kind = fault == Fault::corrupt  ? static_cast<PyObject*>(stream_error)
                     : fault == Fault::device ? PyExc_RuntimeError
                     : fault == Fault::memory ? PyExc_MemoryError
                                              : PyExc_ValueError;
    PyErr_SetString(kind, failure.what());
  }
}

}  // namespace
}  // namespace undula::python

NB_MODULE(_core, module) {
  namespace python = undula::python;
  using nb::arg;
  module.attr("version") = UNDULA_VERSION;
  PyObject* stream_error = PyErr_NewExceptionWithDoc(
      "undula.StreamError", "The bytes are damaged, truncated, from a later Undula, or no stream.",
      PyExc_ValueError, nullptr);
  module.attr("StreamError") = nb::handle(stream_error);
  nb::register_exception_translator(python::translate, stream_error);
  nb::class_<undula::api::Options>(module, "Options")
      .def_prop_ro("codec_number", [](const undula::api::Options& options) {
        return options.codec ? int(*options.codec) : 0;
      });
  module.def("decoder_options", python::decoder_options);
  module.def("encoder_options", python::encoder_options);
  module.def("resolve", python::resolve);
  // A converted array would be a copy, and an `out` that is copied stays unwritten.
  module.def("encode", python::encode, arg().noconvert(), arg());
  module.def("encode_on_gpu", python::encode_on_gpu, arg().noconvert(), arg(), arg(), arg());
  module.def("inspect", python::inspect, arg().noconvert());
  module.def("decode", python::decode, arg().noconvert(), arg().noconvert(), arg(), arg(), arg());
  module.def("release_threads", [] { omp_pause_resource_all(omp_pause_soft); });
}
