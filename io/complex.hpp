// Complex arrays. The codecs see one as a real array with a last axis of 2, which holds the real and the
// imaginary part, and the stream's metadata says so.
#pragma once

#include "io/file.hpp"

namespace undula::io {

constexpr std::string_view complex_tag = "CPLX";

// If both parts are within this share of a bound, the modulus of the error is within the bound. It is a
// millionth under 1/sqrt(2), which leaves room for a check that is computed in binary32.
constexpr double part_of_complex_bound = 0.707106;

inline bool is_complex(const Shape& shape, Bytes metadata) {
  return text_of(metadata).starts_with(complex_tag) && shape.axes > 0 && shape.extent[shape.axes - 1] == 2;
}

// The shape as its user knows it: without the axis of the parts, if the array is complex.
inline Shape own_shape(Shape shape, Bytes metadata) {
  if (is_complex(shape, metadata)) shape.extent[--shape.axes] = 0;
  return shape;
}

// NumPy's name for the samples.
inline std::string dtype_name(SampleType type, bool complex) {
  return (complex ? "complex" : "float") + std::to_string((complex ? 16 : 8) * sample_bytes(type));
}

}  // namespace undula::io
