#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

namespace undula::api_test {

// The user's solution file, while it lives.
struct SolutionFile {
  const std::string path = testing::TempDir() + "undula-solutions-" + std::to_string(getpid());

  explicit SolutionFile(const std::string& text) {
    std::ofstream(path) << text;
    setenv("UNDULA_SOLUTIONS", path.c_str(), 1);
  }
  SolutionFile(const SolutionFile&) = delete;
  SolutionFile& operator=(const SolutionFile&) = delete;
  ~SolutionFile() {
    unsetenv("UNDULA_SOLUTIONS");
    std::remove(path.c_str());
  }
};

}  // namespace undula::api_test
