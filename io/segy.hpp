// SEG-Y and Seismic Unix files to arrays and back, with all that is not a sample kept exactly.
#pragma once

#include "io/array.hpp"

namespace undula::io {

// `format` is `segy` or `su`.
Array read_traces(const MappedBytes& file, Format format, const Expected& expected = {},
                  const Report& report = {});

// Throws unless the contents have headers of this format that fit them, and the window holds whole traces.
void check_trace_contents(const Contents& contents, Format format);

// `samples` holds the window, packed.
void write_traces(const Contents& contents, const Mapping& samples, const std::function<void(Bytes)>& append,
                  const Report& report = {});

}  // namespace undula::io
