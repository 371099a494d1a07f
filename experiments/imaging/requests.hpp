// The parts of a config that both kinds read, and what both do before and around a run.
#pragma once

#include "experiments/cases/case.hpp"
#include "experiments/solver/model.hpp"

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

// What a kind accepts as a codec besides the real ones, and the key of its values, if it has any.
struct OwnMethod {
  std::string_view name;
  Names keys = {};
};

Ladder read_ladder(const Node& entry, api::Backend backend, int threads, const OwnMethod& own);

Triple read_extent(const Node& node, int least_side);
std::string read_model(const Node& model);
Row labels_of(const std::string& model, Triple extent, api::Backend backend);

// Throws Absent if the labels ask for a GPU that is missing, and turns the public API's errors into the
// runner's.
Case guarded_case(const Row& labels, const std::function<Result()>& run);

}  // namespace undula::experiments
