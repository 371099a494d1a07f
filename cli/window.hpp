// The part of a stream that --window, --inline and --crossline choose.
#pragma once

#include "cli/arguments.hpp"
#include "core/header.hpp"

namespace undula::cli {

// Throws Fault::argument.
Window chosen_window(const Arguments& arguments, const Header& header);

}  // namespace undula::cli
