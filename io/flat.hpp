// Files whose IEEE samples follow one another without gaps: raw, .npy and RSF.
#pragma once

#include "io/array.hpp"

namespace undula::io {

struct FlatLayout {
  Shape shape;
  Encoding encoding;
  uint64_t offset = 0;  // of the first sample
  bool first_axis_fastest = false;
  bool complex = false;  // whether a sample is two numbers of the encoding; `shape` has no axis for them

  size_t parts() const { return complex ? 2 : 1; }
  size_t sample_bytes() const { return parts() * encoding.bytes; }
};

// Throws Fault::corrupt, with both sizes, unless the samples end where the file does.
void check_size(const FlatLayout& layout, uint64_t file_bytes);

// Uses the file in place if it can, and otherwise converts it to scratch.
Array read_flat(Mapping file, const FlatLayout& layout, const Report& report);

// For the shape in a file's header: past the limits it is bad data, not bad usage.
void check_stored_shape(const Shape& shape);

}  // namespace undula::io
