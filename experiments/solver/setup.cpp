#include "experiments/solver/setup.hpp"

#include <algorithm>

namespace undula::solver {

Model Setup::model_on(Triple extent) const {
  return own_model ? stretched(*own_model, extent) : make_model(model, extent);
}

Scheme Setup::scheme() const {
  constexpr double stable_velocity = 6000;
  Scheme scheme;
  scheme.time_step *= cell / scheme.cell * (stable_velocity / std::max(fastest_velocity, stable_velocity));
  scheme.cell = cell;
  return scheme;
}

}  // namespace undula::solver
