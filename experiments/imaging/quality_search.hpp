// Closes in on the coarsest setting of a codec whose error is within a tolerance.
#pragma once

#include <optional>
#include <span>

namespace undula::experiments {

struct Trial {
  double value, ratio, error;
};

// The trial with the highest ratio among those within the tolerance.
std::optional<size_t> best_trial(std::span<const Trial> trials, double tolerance);

// The value to try next. None if the best trial is close enough, or if no two trials straddle the tolerance.
std::optional<double> next_value(std::span<const Trial> trials, double tolerance);

}  // namespace undula::experiments
