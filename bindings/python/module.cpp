// undula._core: its options and its errors. plan.cpp and store.cpp add the classes.
#include <omp.h>

#include "api/preparation.hpp"
#include "bindings/python/support.hpp"
#include "core/failure.hpp"

namespace undula::python {
namespace {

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

api::Options with_markers(api::Options options, const std::vector<double>& missing, bool is_chunk,
                          bool idempotent) {
  options.missing = missing;
  options.is_chunk = is_chunk;
  options.idempotent = idempotent;
  return options;
}

std::vector<double> markers(const api::Options& options, const std::string& type) {
  return api::markers_of(options, api::parse_sample_type(type));
}

void resolve(const Extents& shape, const api::Options& options) { api::resolve(shape_from(shape), options); }

void translate(const std::exception_ptr& exception, void* stream_error) {
  try {
    std::rethrow_exception(exception);
  } catch (const LaterFormat& failure) {
    PyErr_SetString(static_cast<PyObject*>(stream_error), failure.what());
  } catch (const Failure& failure) {
    const Fault fault = failure.fault();
    PyObject* kind = fault == Fault::corrupt  ? static_cast<PyObject*>(stream_error)
                     : fault == Fault::device ? PyExc_RuntimeError
                     : fault == Fault::memory ? PyExc_MemoryError
                     : fault == Fault::io     ? PyExc_OSError
                                              : PyExc_ValueError;
    PyErr_SetString(kind, failure.what());
  }
}

}  // namespace
}  // namespace undula::python

NB_MODULE(_core, module) {
  namespace python = undula::python;
  namespace nb = nanobind;
  nb::set_leak_warnings(false);  // a daemon thread may hold a plan when Python exits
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
  module.def("with_markers", python::with_markers);
  module.def("markers", python::markers);
  module.def("resolve", python::resolve);
  python::define_plan(module);
  python::define_store(module);
  module.def("release_threads", [] { omp_pause_resource_all(omp_pause_soft); });
}
