// Gives the holes of a survey the samples that cost least to code.
#pragma once

#include "api/options.hpp"
#include "cli/meter.hpp"
#include "io/array.hpp"

namespace undula::cli {

// `options` are those that the array will be coded with, and `rms` is that of its real traces.
void fill_holes(io::Array& array, const api::Options& options, double rms, Meter& meter);

}  // namespace undula::cli
