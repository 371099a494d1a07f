// Reads the keys with which snapshots, surveys and the cost of snapshots describe a simulation.
#pragma once

#include "experiments/config/node.hpp"
#include "experiments/solver/setup.hpp"
#include "experiments/support/result.hpp"

namespace undula::experiments {

struct Simulation {
  solver::Setup setup;
  Triple extent = {};
  std::string model_hash = {};  // identifies the velocities of a model from a file
  std::string missing = {};     // if the model is a data set that is not there, this says so

  Shape shape() const;
  // The key is the same for simulations with the same wavefield, and is fit for a file's name.
  std::string key() const;
  // Gives the columns that describe the set-up.
  Row labels() const;
};

// Reads the keys `model`, `shape`, `cell` and `frequency` of `entry`. Relative paths start at `folder`.
Simulation read_simulation(const Node& entry, const std::string& folder, int least_side);

}  // namespace undula::experiments
