// Decompresses what can be verified of a damaged stream.
#pragma once

#include "cli/arguments.hpp"

namespace undula::cli {

// Writes the output with NaN in the lost regions. If there are any, it lists them and then throws.
void salvage(const Arguments& arguments);

}  // namespace undula::cli
