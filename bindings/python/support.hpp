// What the parts of undula._core share: arrays from Python as the library takes them, and running without the
// GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "api/plan.hpp"
#include "api/strided.hpp"

namespace undula::python {

namespace nb = nanobind;

using Source = nb::ndarray<nb::ro>;
using Extents = std::vector<uint64_t>;

Extents extents_of(const Shape& shape);
Shape shape_from(const Extents& extents);
Window window_from(const Extents& begin, const Extents& end);

// Throws if the array is read-only. It is never converted, since an array that is copied stays unwritten.
Source writable(nb::handle array, const char* name);

// The GPU that holds an array, or -1 for the host.
int device_of(const Source& array);

// An array of real samples. A complex one has a last axis of 2, for its parts.
struct Samples {
  explicit Samples(const Source& array);

  // Throws unless the array has this shape and type. `name` is the argument, and `owner` is what expects
  // them.
  void require(const Shape& expected, SampleType expected_type, bool expected_complex, const char* name,
               const char* owner) const;
  // An array for a window lacks the axes on which that is one index, so the unit axes of neither count. This
  // gives it the window's.
  void take_unit_axes_of(const Shape& window);

  void* data;
  Shape shape;
  api::Strides strides = {};
  SampleType type;
  bool complex;
  int device;
};

// Lets other Python threads run while it lives.
class Unlocked {
 public:
  Unlocked() = default;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock(); }

  // A callback for the calling thread that throws what a signal handler raises, such as KeyboardInterrupt.
  Progress signal_check();

 private:
  void lock() const noexcept;

  PyThreadState* state_ = PyEval_SaveThread();
};

void define_plan(nb::module_& module);
void define_store(nb::module_& module);

}  // namespace undula::python
