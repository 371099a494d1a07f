// The axes of a sweep. Each is a list of choices, and a choice sets part of a point.
#pragma once

#include "experiments/sweep/points.hpp"

namespace undula::experiments {

// A choice that returns false drops the point: the choice means nothing to its codec, and an earlier one
// stands for it.
using Choice = std::function<bool(Point&)>;
using Axis = std::vector<Choice>;

// The axes are codecs, qualities, variants of `ans`, halos, backends, threads and tunings, in that order.
std::vector<Axis> parse_axes(const Node& sweep, const std::vector<api::Backend>& backends,
                             const Peers& peers);

}  // namespace undula::experiments
