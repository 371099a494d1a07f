// The kind of experiment that checks each backend against the oracle, stage by stage.
#pragma once

#include "experiments/cases/case.hpp"

namespace undula::experiments {

// Combinations that a codec does not take, such as `quadtree` on a line, are left out.
std::vector<Case> plan_validation(const Node& config, const Context& context);

}  // namespace undula::experiments
