#include "experiments/support/search.hpp"

#include <algorithm>
#include <cmath>

namespace undula::experiments {

// An error above a limit is worse than any error below it.
double SettingSearch::cost(const Trial& trial) const {
  return std::abs(trial.miss) + (goal_.at_most && trial.miss > goal_.precision ? 1e3 : 0);
}

void SettingSearch::add(double setting, double error) {
  // Under a limit the search aims lower by its precision, so that what it accepts is never above.
  const double aim = std::log(goal_.error) - (goal_.at_most ? goal_.precision : 0);
  const Trial trial = {std::log(setting), std::clamp(std::log(error) - aim, -100.0, 100.0)};
  if (!best_ || cost(trial) < cost(*best_)) {
    best_ = trial;
    best_setting_ = setting;
  }
  std::optional<Trial>& side = trial.miss < 0 ? below_ : above_;
  if (below_ && above_ && side->miss == trial.miss) ++repeated_errors_;
  side = trial;
  before_last_ = last_;
  last_ = trial;
}

double SettingSearch::secant_step() const {
  constexpr double usual_slope = 0.8, flat_slope = 0.05, longest_step = 4, octave = 0.7;
  const double slope = before_last_
                           ? (last_->miss - before_last_->miss) / (last_->setting - before_last_->setting)
                           : usual_slope;
  if (slope > flat_slope) return -std::clamp(last_->miss / slope, -longest_step, longest_step);
  // On the flat of a stair, a step of less than an octave may never leave it.
  return -std::copysign(std::clamp(2 * std::abs(last_->miss), octave, longest_step), last_->miss);
}

std::optional<double> SettingSearch::next() const {
  constexpr int most_repeated_errors = 3;
  if (cost(*best_) <= goal_.precision || repeated_errors_ >= most_repeated_errors) return {};
  const double setting = last_->setting + secant_step();
  const bool leaves_bracket =
      below_ && above_ && (setting - below_->setting) * (setting - above_->setting) >= 0;
  return std::exp(leaves_bracket ? (below_->setting + above_->setting) / 2 : setting);
}

}  // namespace undula::experiments
