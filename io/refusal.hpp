// How a parser turns down a file.
#pragma once

#include <string>

#include "core/failure.hpp"

namespace undula::io {

[[noreturn]] inline void refuse(const std::string& cause) { throw Failure(Fault::corrupt, cause); }

}  // namespace undula::io
