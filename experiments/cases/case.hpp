// A kind of experiment turns a config into a list of cases. The runner does the rest: it shows progress,
// resumes, splits the work into parts and writes the files. runner/kinds.cpp lists the kinds.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "experiments/fields/store.hpp"
#include "experiments/peers/peers.hpp"

namespace undula::experiments {

// An outcome is what a codec gave for one field and setting. It does not depend on the backend, the threads
// or the tuning.
struct Outcome {
  double error, ratio;
};
using Outcomes = std::map<std::string, Outcome>;

// What the cases of one config run with. It outlives them.
struct Context {
  api::Backend backend;  // for rows that name none; it is never `automatic`
  int threads;           // 0 stands for as many as OpenMP offers
  std::string folder;    // the config's folder, with its slash; relative paths start here
  std::shared_ptr<FieldStore> fields;
  std::shared_ptr<Peers> peers;
  // All configs of a run share the outcomes of our own codecs.
  std::shared_ptr<Outcomes> own_outcomes = std::make_shared<Outcomes>();
};

// A case is the unit of work that a run resumes. Its rows start with the labels. If it throws, it gets one
// row with the status "failed" and the message. A case must not rely on earlier cases having run.
struct Case {
  Row labels;
  std::function<Result()> run;
  std::string stamp = {};  // identifies the files that it reads; a finished case runs again if this changes
};

constexpr size_t max_cases = 100000;

// Reads a transform of `ans` by the library's own names. "auto" gives none.
inline std::optional<Transform> parse_transform(const Node& name) {
  const std::string text = normalized_name(name.text());
  return name.with_place([&] { return api::parse_transform(text); });
}

}  // namespace undula::experiments
