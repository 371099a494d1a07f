// Reads a velocity model from a file of any format that Undula reads.
#pragma once

#include "experiments/config/node.hpp"
#include "experiments/solver/model.hpp"
#include "io/array.hpp"

namespace undula::experiments {

// The file has two or three axes, with depth either first or last. It holds km/s if all values are under 20,
// and otherwise m/s.
solver::Model read_velocities(const std::string& name, const std::string& path, const io::Expected& expected,
                              bool depth_is_last);

// `model` is a path, or a map with `file` and its description. A relative path starts at `folder`.
solver::Model read_velocity_file(const Node& model, const std::string& folder);

}  // namespace undula::experiments
