// Turns YAML text and the command line's assignments into a resolved config.
#pragma once

#include "experiments/config/node.hpp"

namespace undula::experiments {

constexpr size_t max_config_bytes = size_t(1) << 20;
constexpr size_t max_config_values = 100000;  // with aliases and variables expanded
constexpr size_t max_config_depth = 32;

// `name` is what messages call the text.
Node parse_yaml(std::string_view text, const std::string& name);

// An assignment is the KEY=VALUE of --set. The key is a variable, or a path of keys and list positions such
// as `sweep.0.codecs`.
struct Assignment {
  std::string key;
  Node value;

  explicit Assignment(const std::string& text);
  bool names_variable_of(const Node& config) const;
  void apply(Node& config) const;
};

// Replaces each value `$name` by that entry of the config's `variables`.
void expand_variables(Node& config);

}  // namespace undula::experiments
