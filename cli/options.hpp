// What the typed options mean. Every error is Fault::argument.
#pragma once

#include "api/options.hpp"
#include "cli/arguments.hpp"
#include "io/array.hpp"

namespace undula::cli {

// Backend and threads.
api::Options machine_options(const Arguments& arguments);
// All that can be checked before the input is read.
api::Options encoder_options(const Arguments& arguments);
// Adds what depends on the array, and checks that the codec takes it.
api::Options fitted_to(const io::Array& array, api::Options options, const Arguments& arguments);

std::vector<double> named_markers(const Arguments& arguments);
io::Expected expected_layout(const Arguments& arguments);

}  // namespace undula::cli
