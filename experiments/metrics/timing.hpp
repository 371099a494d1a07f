// The time of a call.
#pragma once

#include <functional>
#include <optional>
#include <vector>

namespace undula::experiments {

double median(std::vector<double> values);

struct Timer {
  bool on_device;
  int repeats;  // the most timed calls; slow calls get fewer, down to the first alone

  // One call warms up first. Device calls are enqueued back to back on the default queue, as a solver's
  // would be, with an event after each. A host call may give its own time.
  double median_seconds(const std::function<std::optional<double>()>& call) const;
};

}  // namespace undula::experiments
