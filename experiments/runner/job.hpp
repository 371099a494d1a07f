// One config, checked and planned.
#pragma once

#include "experiments/runner/experiment.hpp"

namespace undula::experiments {

struct Job {
  std::string name;  // of its output folder
  Node config;
  std::unique_ptr<Context> context;
  const Kind* kind = nullptr;
  std::vector<Case> cases = {};
  Names columns = {};  // of the table on the terminal
  bool wants_report = true;
};

// Checks what all kinds of config share, and has the kind plan the cases.
void plan_job(Job& job);

// Writes the job's folder, and gives the number of rows that failed.
size_t run_job(const Job& job, const std::string& folder);

}  // namespace undula::experiments
