#include "experiments/sweep/search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace undula::experiments {
namespace {

constexpr int most_trials = 14;
constexpr double tolerance = 1e-3;

// In logarithms, where error against setting is nearly a straight line.
struct Trial {
  double setting, miss;
};

double next_setting(const Trial& last, const std::optional<Trial>& before) {
  const double slope = before ? (last.miss - before->miss) / (last.setting - before->setting) : 0.8;
  if (slope > 0.05) return last.setting - std::clamp(last.miss / slope, -4.0, 4.0);
  // On the flat of a stair, a stride of less than an octave may never leave it.
  return last.setting - std::copysign(std::clamp(2 * std::abs(last.miss), 0.7, 4.0), last.miss);
}

}  // namespace

double search_setting(const std::function<double(double)>& error_at, double target, double first_guess,
                      bool at_most) {
  const double aim = std::log(target) - (at_most ? tolerance : 0);
  const auto cost = [&](const Trial& trial) {
    return std::abs(trial.miss) + (at_most && trial.miss > tolerance ? 1e3 : 0);
  };
  std::optional<Trial> best, before, below, above;
  double setting = std::log(first_guess);
  int repeated = 0;
  for (int count = 0; count < most_trials && repeated < 3; ++count) {
    const Trial trial = {setting, std::clamp(std::log(error_at(std::exp(setting))) - aim, -100.0, 100.0)};
    if (!best || cost(trial) < cost(*best)) best = trial;
    if (std::abs(trial.miss) <= tolerance) break;
    std::optional<Trial>& side = trial.miss < 0 ? below : above;
    if (below && above && side && side->miss == trial.miss) ++repeated;
    side = trial;
    setting = next_setting(trial, before);
    if (below && above && (setting - below->setting) * (setting - above->setting) >= 0)
      setting = (below->setting + above->setting) / 2;
    before = trial;
  }
  return best ? std::exp(best->setting) : first_guess;
}

}  // namespace undula::experiments
