// The caller's OpenMP team. It is the best choice of threads as a rule, because in a solver they are already
// awake and in their places, and would compete with any others.
#pragma once

#include "cpu_pipeline/helper_threads.hpp"

namespace undula::cpu {

// Returns as many threads as a parallel region of the caller's would get.
int default_threads();

// Whether the team can do, without harm, the work of `busy` threads for a caller who allows `allowed`.
bool team_suits(int allowed, int busy);

// Runs the task on the first `busy` threads of the team, or on fewer if OpenMP gives no more.
void run_on_team(int allowed, int busy, const HelperThreads::Task& task);

// How many forks lie between the process that loaded the library and this one.
int fork_generation();

}  // namespace undula::cpu
