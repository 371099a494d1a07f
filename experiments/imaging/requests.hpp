// The parts of a config that these kinds read, and what they do before and around a run.
#pragma once

#include "experiments/cases/case.hpp"
#include "experiments/fields/simulation.hpp"

namespace undula::experiments {

// As the name of a codec, this stands for the snapshot store with all its defaults.
constexpr std::string_view store_method = "store";

// A ladder is a codec with a list of values, such as {codec: ans, step: [0.1, 0.2]}.
struct Ladder {
  Method method;
  bool ours = false;                 // whether it is one of the library's codecs
  std::string key;                   // the key that the values came under; a cast has none
  std::vector<double> values = {1};  // a cast has one value, which it ignores

  Method at(double value) const;
  std::string variant() const;  // names a budget, or the transform if the config did
  Row labels(double value) const;
};

// A kind accepts some names as codecs besides the real ones. This holds one, and the keys that its values may
// come under.
struct OwnMethod {
  std::string_view name;
  Names keys = {};
};

Ladder read_ladder(const Node& entry, api::Backend backend, const Context& context,
                   const std::vector<OwnMethod>& own);
// Reads the key `backend`, which defaults to the run's.
api::Backend read_backend(const Node& config, const Context& context);

Row labels_of(const Simulation& simulation, api::Backend backend);

// The case throws Absent if the model is missing, or if the labels ask for a GPU and there is none. It also
// turns the public API's errors into the runner's.
Case guarded_case(const Simulation& simulation, const Row& labels, const std::function<Result()>& run);

}  // namespace undula::experiments
