// The search for the setting, such as a step or a bound, at which a coder has a given error.
#pragma once

#include <optional>

namespace undula::experiments {

// The caller measures each setting that `next` proposes, and gives its error to `add`. The error must rise
// with the setting, smoothly or in stairs. The search takes secant steps in logarithms, where that curve is
// nearly a straight line, and bisects if a step would leave the two settings that bracket the goal.
class SettingSearch {
 public:
  struct Goal {
    double error;
    double precision;  // the relative distance at which the search stops
    bool at_most;      // whether the error must not be above the goal
  };

  explicit SettingSearch(const Goal& goal) : goal_(goal) {}

  void add(double setting, double error);
  // Needs one trial first. Returns nothing once the goal is met, or the error has stopped changing.
  std::optional<double> next() const;
  // Returns the setting whose error came nearest the goal.
  double best() const { return best_setting_; }

 private:
  // Both are logarithms: of the setting, and of its error over the error that is aimed for.
  struct Trial {
    double setting, miss;
  };

  double cost(const Trial& trial) const;
  double secant_step() const;

  Goal goal_;
  std::optional<Trial> best_, last_, before_last_, below_, above_;
  double best_setting_ = 0;
  int repeated_errors_ = 0;
};

}  // namespace undula::experiments
