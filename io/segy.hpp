// SEG-Y files to arrays and back, with their headers kept exactly.
#pragma once

#include "io/array.hpp"

namespace undula::io {

// `file` is the contents of `source`, if there is one, whose pages are released on the way.
Array read_segy(Bytes file, const Mapping& source = {}, const Report& report = {});

// Throws unless the contents have SEG-Y headers that fit them, and the window holds whole traces.
void check_segy_contents(const Contents& contents);

// `samples` holds the window, packed.
void write_segy(const Contents& contents, const Mapping& samples, const std::function<void(Bytes)>& append,
                const Report& report = {});

}  // namespace undula::io
