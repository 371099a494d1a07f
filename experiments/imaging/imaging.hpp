// The kinds of experiment that put a codec inside a solver's time loop.
#pragma once

#include "experiments/cases/case.hpp"

namespace undula::experiments {

// What storing the forward field with each codec does to a migrated image.
std::vector<Case> plan_imaging(const Node& config, const Context& context);

// What storing snapshots costs the GPU solver.
std::vector<Case> plan_snapshot_cost(const Node& config, const Context& context);

// What a whole run costs in each layer of the store, and how fast that is read back.
std::vector<Case> plan_store_cost(const Node& config, const Context& context);

}  // namespace undula::experiments
