#include "bindings/python/support.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "gpu/platform/runtime.hpp"
#include "io/complex.hpp"

namespace undula::python {

Extents extents_of(const Shape& shape) { return {shape.extent, shape.extent + shape.axes}; }

Shape shape_from(const Extents& extents) {
  Shape shape = {int(extents.size())};
  sample_count(shape);  // refuses a number of axes that does not fit
  std::ranges::copy(extents, shape.extent);
  return shape;
}

Window window_from(const Extents& begin, const Extents& end) {
  Window window;
  std::copy_n(begin.begin(), min<size_t>(begin.size(), max_axes), window.begin);
  std::copy_n(end.begin(), min<size_t>(end.size(), max_axes), window.end);
  return window;
}

Source writable(nb::handle array, const char* name) {
  nb::ndarray<> target;
  require(nb::try_cast(array, target, false), std::string(name) + " is read-only, or does not hold numbers");
  return Source(target);
}

int device_of(const Source& array) {
  const int kind = array.device_type();
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value ||
      kind == nb::device::rocm_host::value)
    return -1;
  if (array.size() > 0 && gpu::is_device_pointer(array.data())) return array.device_id();
  gpu::require_device();
  if (array.size() == 0) return array.device_id();
  throw Failure(Fault::device, "the array is on a kind of GPU that this build of Undula is not for");
}

Samples::Samples(const Source& array)
    : data(const_cast<void*>(array.data())),
      complex(array.dtype().code == uint8_t(nb::dlpack::dtype_code::Complex)),
      device(device_of(array)) {
  const int parts = complex ? 2 : 1;
  const int bits = array.dtype().bits / parts;
  if ((!complex && array.dtype().code != uint8_t(nb::dlpack::dtype_code::Float)) ||
      (bits != 32 && bits != 64))
    throw nb::type_error("the samples must be float32, float64, complex64 or complex128");
  type = bits == 32 ? SampleType::f32 : SampleType::f64;
  Extents extents(array.shape_ptr(), array.shape_ptr() + array.ndim());
  undula::require(!complex || extents.size() < max_axes, "a complex array has at most 7 axes");
  if (complex) extents.push_back(2);
  shape = shape_from(extents);
  strides.fill(1);
  for (size_t axis = 0; axis < array.ndim(); ++axis) strides[axis] = parts * array.stride(axis);
}

void Samples::require(const Shape& expected, SampleType expected_type, bool expected_complex,
                      const char* name, const char* owner) const {
  if (same_shape(shape, expected) && type == expected_type && complex == expected_complex) return;
  const auto described = [](Shape parts, SampleType part_type, bool is_complex) {
    if (is_complex) --parts.axes;
    return shape_text(parts) + " " + io::dtype_name(part_type, is_complex);
  };
  throw Failure(Fault::argument, std::string(name) + " has the shape and type " +
                                     described(shape, type, complex) + ", but " + owner + " " +
                                     described(expected, expected_type, expected_complex));
}

void Samples::take_unit_axes_of(const Shape& window) {
  if (!same_shape(without_unit_axes(shape), without_unit_axes(window))) return;
  api::Strides spread = {};
  for (int axis = 0, own = 0; axis < window.axes; ++axis) {
    if (window.extent[axis] == 1) continue;
    while (shape.extent[own] == 1) ++own;
    spread[axis] = strides[own++];
  }
  shape = window;
  strides = spread;
}

// A Python that is shutting down ends a daemon thread that asks for the GIL, by unwinding its stack. That
// would abort the process at the first destructor, so the thread sleeps here until the process ends, as it
// does by itself from Python 3.14 on.
void Unlocked::lock() const noexcept {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    while (true) pause();
  }
}

// Taking the GIL can cost a few milliseconds if another thread is busy, so this is done only now and then.
Progress Unlocked::signal_check() {
  using Clock = std::chrono::steady_clock;
  return [this, last = Clock::now()](Pass, uint32_t, uint32_t) mutable {
    if (Clock::now() - last < std::chrono::milliseconds(100)) return;
    lock();
    const std::exception_ptr raised =
        PyErr_CheckSignals() != 0 ? std::make_exception_ptr(nb::python_error()) : nullptr;
    state_ = PyEval_SaveThread();
    if (raised) std::rethrow_exception(raised);
    last = Clock::now();
  };
}

}  // namespace undula::python
