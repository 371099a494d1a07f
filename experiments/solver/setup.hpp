// The physical set-up of a simulation: its velocity model, the size of its cells and the frequency of its
// source.
#pragma once

#include "experiments/solver/solver.hpp"

namespace undula::solver {

struct Setup {
  std::string model = "auto";                   // a name for make_model, or the name of `own_model`
  std::shared_ptr<const Model> own_model = {};  // a model from a file, at the file's own extent
  double cell = 20;                             // m
  double frequency = 8;                         // Hz; the peak of the source's Ricker wavelet
  double fastest_velocity = 0;                  // m/s, of `own_model`

  Model model_on(Triple extent) const;
  // The time step is 1.5 ms for cells of 20 m, and in proportion for others. That is stable up to 6,000 m/s,
  // and a faster model gets a shorter step.
  Scheme scheme() const;
};

}  // namespace undula::solver
