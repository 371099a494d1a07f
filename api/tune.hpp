// Times the kernel variants on the present GPU and writes a solution file, which later plans load.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/settings.hpp"

namespace undula::api {

struct TuneOptions {
  std::string path;                                // empty: the user's solution file
  std::function<void(const std::string&)> report;  // takes a line of text per codec and size class
  std::vector<Codec> codecs = {};                  // empty: all that run on the GPU
  std::vector<uint64_t> sides = {128, 256, 512};   // of the cubes that stand for the size classes
  int repeats = 5;
};

// Gives the path that it wrote. Entries for other architectures are kept.
std::string tune(const TuneOptions& options);

}  // namespace undula::api
