// `undula run`: configs in, a folder of results for each out.
#pragma once

#include <string>
#include <vector>

#include "api/options.hpp"

namespace undula::experiments {

struct RunOptions {
  std::vector<std::string> configs;      // paths, or names of the configs that come with the program
  std::string out = "results";           // a config writes to out/<its name>/
  std::vector<std::string> assignments;  // KEY=VALUE
  api::Backend backend = api::Backend::automatic;  // of rows that name none, and of the solver
  int threads = 0;
};

// Checks all configs before it runs any. Prints the tables on standard output and progress on standard
// error. Throws Fault::argument for a bad config, and Fault::corrupt after the run if any case failed.
void run(const RunOptions& options);

}  // namespace undula::experiments
