// A kind of experiment turns a config into a list of cases. The runner does the rest: progress, resuming,
// parts, the table and the files. To add a kind, add a row to kinds.cpp.
#pragma once

#include <functional>
#include <memory>

#include "api/options.hpp"
#include "experiments/runner/config.hpp"
#include "experiments/runner/finding.hpp"

namespace undula::experiments {

class FieldStore;
class Peers;

// What a config runs with. It outlives the config's cases.
struct Context {
  api::Backend backend;  // for what names none: `gpu` if there is one, and never `automatic`
  int threads;           // 0: as many as OpenMP offers
  std::string folder;    // of the config, with its slash; relative paths start here
  std::shared_ptr<FieldStore> fields;
  std::shared_ptr<Peers> peers;
};

// The unit of work that is resumed. Its rows start with the labels; if it throws, it gets one row with the
// status "failed" and the message. A case must not rely on earlier cases having run.
struct Case {
  Row labels;
  std::function<Finding()> run;
  std::string stamp = {};  // of files that it reads: a finished case runs again if this changes
};

constexpr size_t max_cases = 100000;

// Thrown by a case that lacks a peer, a data set or a GPU. Its row gets the status "absent", as that of a
// case that throws Fault::unsupported gets "unsupported". Neither fails the run.
struct Absent {
  std::string reason;
};

struct Kind {
  std::string_view name;
  Names keys;     // at the top of a config, besides those of all kinds
  Names columns;  // of the table on the terminal
  // Checks the whole config and does no long work.
  std::vector<Case> (*plan)(const Node& config, const Context& context);
};

const std::vector<Kind>& kinds();
// The keys of TYPES in analysis/figures/__init__.py.
const Names& figure_types();

}  // namespace undula::experiments
