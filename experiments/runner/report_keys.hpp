// Checks the keys that only the report reads, so that a mistake in them shows before the run and not after
// it.
#pragma once

#include "experiments/config/node.hpp"

namespace undula::experiments {

// The keys are `title`, `description`, `figures`, `formats`, `width` and `claims`.
void check_report_keys(const Node& config);

}  // namespace undula::experiments
