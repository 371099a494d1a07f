// The kinds of experiment and the types of figure that a config may name.
#pragma once

#include "experiments/cases/case.hpp"

namespace undula::experiments {

struct Kind {
  std::string_view name;
  Names keys;     // the top-level keys that it takes, besides those of all kinds
  Names columns;  // the columns of its table on the terminal
  // Checks the whole config and does no long work.
  std::vector<Case> (*plan)(const Node& config, const Context& context);
};

const std::vector<Kind>& kinds();
// These are the keys of TYPES in analysis/figures/__init__.py.
const Names& figure_types();

}  // namespace undula::experiments
