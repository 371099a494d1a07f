// NumPy's .npy files, versions 1 to 3, of float32, float64, complex64 or complex128.
#pragma once

#include "io/flat.hpp"

namespace undula::io {

constexpr size_t max_npy_header_bytes = 65535;

// Checks the header against the size of the file.
FlatLayout parse_npy(Bytes file);

// All that precedes the samples. The shape of a complex array has no axis for the parts.
std::string npy_header(const Shape& shape, SampleType type, bool complex = false);

}  // namespace undula::io
