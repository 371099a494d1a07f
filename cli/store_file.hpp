// A snapshot store's file, which `info` and `decompress` read as one array with time as its first axis.
#pragma once

#include "cli/arguments.hpp"

namespace undula::cli {

bool holds_a_store(const std::string& path);
void describe_store(const Arguments& arguments);
void decompress_store(const Arguments& arguments);

}  // namespace undula::cli
