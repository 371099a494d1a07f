#include "experiments/imaging/quality_search.hpp"

#include <cmath>

namespace undula::experiments {

std::optional<size_t> best_trial(std::span<const Trial> trials, double tolerance) {
  std::optional<size_t> best;
  for (size_t i = 0; i < trials.size(); ++i) {
    if (trials[i].error <= tolerance && (!best || trials[i].ratio > trials[*best].ratio)) best = i;
  }
  return best;
}

std::optional<double> next_value(std::span<const Trial> trials, double tolerance) {
  constexpr double close_enough = 0.98, aim = 0.99;  // of the tolerance
  const auto best = best_trial(trials, tolerance);
  if (!best) return {};
  const Trial& within = trials[*best];
  const Trial* beyond = nullptr;
  for (const Trial& trial : trials) {
    if (trial.ratio > within.ratio && (beyond == nullptr || trial.ratio < beyond->ratio)) beyond = &trial;
  }
  if (beyond == nullptr || within.error == 0 || within.error >= close_enough * tolerance) return {};
  // The error is close to a power of the step.
  const double part = std::log(aim * tolerance / within.error) / std::log(beyond->error / within.error);
  return within.value * std::pow(beyond->value / within.value, part);
}

}  // namespace undula::experiments
