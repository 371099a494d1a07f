// The parts of a config that both kinds read, and what both do before and around a run.
#pragma once

#include "experiments/cases/case.hpp"
#include "experiments/fields/simulation.hpp"

namespace undula::experiments {

// A ladder is a codec with a list of values, such as {codec: ans, step: [0.1, 0.2]}.
struct Ladder {
  Method method;
  bool ours = false;                 // whether it goes through the public API
  std::string key;                   // the key that the values came under; a cast has none
  std::vector<double> values = {1};  // a cast has one value, which it ignores

  Method at(double value) const;
  std::string variant() const;  // names the transform, if the config did
  Row labels(double value) const;
};

// Each kind accepts one name as a codec besides the real ones. This holds it, and the key of its values, if
// it has any.
struct OwnMethod {
  std::string_view name;
  Names keys = {};
};

Ladder read_ladder(const Node& entry, api::Backend backend, const Context& context, const OwnMethod& own);

Row labels_of(const Simulation& simulation, api::Backend backend);

// The case throws Absent if the model is missing, or if the labels ask for a GPU and there is none. It also
// turns the public API's errors into the runner's.
Case guarded_case(const Simulation& simulation, const Row& labels, const std::function<Result()>& run);

}  // namespace undula::experiments
