// One config, checked and planned.
#pragma once

#include "experiments/runner/kinds.hpp"

namespace undula::experiments {

struct Job {
  std::string name;  // also names its output folder
  Node config;
  std::unique_ptr<Context> context;
  const Kind* kind = nullptr;
  std::vector<Case> cases = {};
  Names columns = {};  // the columns of the table on the terminal
  bool wants_report = true;
};

// Checks what all kinds of config share, and has the kind plan the cases.
void plan_job(Job& job);

// Writes the job's folder, and returns the number of rows that failed.
size_t run_job(const Job& job, const std::string& folder);

}  // namespace undula::experiments
