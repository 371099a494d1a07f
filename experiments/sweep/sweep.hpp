// The usual kind of experiment: a row of sizes, errors and times for each point of a sweep.
#pragma once

#include "experiments/cases/case.hpp"

namespace undula::experiments {

std::vector<Case> plan_sweep(const Node& config, const Context& context);

}  // namespace undula::experiments
