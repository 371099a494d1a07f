#include "experiments/config/load.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "io/text.hpp"

namespace undula::experiments {
namespace {

// Aliases and variables repeat what they name, so a short text can stand for a huge tree.
class Budget {
 public:
  void spend(const Node& node, size_t depth) {
    bytes_ += node.key.size() + node.value.size();
    if (depth > max_config_depth)
      node.refuse("nesting is limited to " + std::to_string(max_config_depth) + " levels");
    if (++values_ > max_config_values || bytes_ > 16 * max_config_bytes) {
      node.refuse("the config expands past the limit of " + std::to_string(max_config_values) +
                  " values and 16 MiB");
    }
  }

  void spend_tree(const Node& node, size_t depth) {
    spend(node, depth);
    for (const Node& child : node.children) spend_tree(child, depth + 1);
  }

 private:
  size_t values_ = 0, bytes_ = 0;
};

bool is_utf8(std::string_view text) {
  int pending = 0;
  for (const char letter : text) {
    const auto byte = uint8_t(letter);
    if (((byte & 0xC0) == 0x80) != (pending > 0) || byte == 0) return false;
    pending = pending > 0 ? pending - 1 : int(byte >= 0xC0) + int(byte >= 0xE0) + int(byte >= 0xF0);
  }
  return pending == 0;
}

std::string key_of(std::string_view typed) {
  std::string key = normalized_name(typed);
  std::replace(key.begin(), key.end(), '-', '_');
  return key;
}

class Converter {
 public:
  explicit Converter(std::string name) : name_(std::move(name)) {}

  Node convert(const YAML::Node& yaml, const std::string& key, const YAML::Mark& mark, size_t depth) {
    Node node = {Node::Type::absent, key, place(mark), yaml.IsScalar() ? yaml.Scalar() : "", {}};
    budget_.spend(node, depth);
    if (!is_utf8(node.value)) node.refuse("the text is not UTF-8; save the file in that encoding");
    if (yaml.IsScalar()) node.type = Node::Type::scalar;
    if (yaml.IsSequence()) add_items(yaml, node, depth);
    if (yaml.IsMap()) add_pairs(yaml, node, depth);
    return node;
  }

  std::string place(const YAML::Mark& mark) const {
    return name_ + ":" + std::to_string(std::max(mark.line, 0) + 1);
  }

 private:
  void add_items(const YAML::Node& yaml, Node& node, size_t depth) {
    node.type = Node::Type::list;
    for (const auto& item : yaml) {
      node.children.push_back(convert(item, node.key, item.Mark(), depth + 1));
      if (!node.children.back()) node.refuse("an item of the list is empty");
    }
  }

  void add_pairs(const YAML::Node& yaml, Node& node, size_t depth) {
    node.type = Node::Type::map;
    std::set<std::string> seen;
    Node merged;
    for (const auto& pair : yaml) {
      if (!pair.first.IsScalar() || !is_utf8(pair.first.Scalar())) node.refuse("a key must be a word");
      Node child = convert(pair.second, key_of(pair.first.Scalar()), pair.first.Mark(), depth + 1);
      if (!seen.insert(child.key).second) child.refuse("the key appears twice");
      (child.key == "<<" ? merged : node.children.emplace_back()) = std::move(child);
    }
    // YAML's merge key adds the pairs of other maps, where the key is new.
    for (const Node& other : merged.items()) {
      if (other.type != Node::Type::map) other.refuse("only maps can be merged");
      for (const Node& child : other.children) {
        if (seen.insert(child.key).second) node.children.push_back(child);
      }
    }
  }

  std::string name_;
  Budget budget_;
};

// Returns the child that one step of a path leads to. A missing key is added, for the config's own check to
// judge.
Node& descend(Node& node, const std::string& step, const Node& value) {
  if (const auto position = io::to_count(step)) {
    if (*position >= node.items().size()) value.refuse(io::cited(node.key) + " has no item " + step);
    return node.type == Node::Type::list ? node.children[*position] : node;
  }
  if (node.type == Node::Type::list)
    value.refuse(io::cited(node.key) + " is a list: give a position, from 0");
  if (node.type == Node::Type::scalar) value.refuse(io::cited(node.key) + " has no keys");
  node.type = Node::Type::map;
  for (Node& child : node.children) {
    if (child.key == step) return child;
  }
  return node.children.emplace_back(Node{Node::Type::absent, step, value.place, "", {}});
}

void replace(Node& node, Node value) {
  value.key = node.key;
  if (value.type == Node::Type::list) {
    for (Node& item : value.children) item.key = node.key;
  }
  node = std::move(value);
}

void expand(Node& node, const Node& variables, Budget& budget, size_t depth) {
  for (Node& child : node.children) expand(child, variables, budget, depth + 1);
  if (!variables || !node.value.starts_with('$')) return;
  const Node& value = variables[key_of(node.value.substr(1))];
  if (!value) {
    Names names;
    for (const Node& variable : variables.children) names.emplace_back(variable.key);
    node.refuse("unknown variable " + io::cited(node.value) + "; " + suggestion(node.value.substr(1), names));
  }
  budget.spend_tree(value, depth);
  replace(node, value);
}

// The parser's messages do not name what editors and web pages slip into a text unseen.
std::string likely_cause(std::string_view text) {
  if (text.find("\n\t") != std::string_view::npos)
    return "; a line is indented with a tab, and YAML takes spaces only";
  if (text.find("\xC2\xA0") != std::string_view::npos)
    return "; the text has a no-break space, which YAML does not take for a space";
  if (text.find("```") != std::string_view::npos)
    return "; the ``` of a Markdown fence does not belong in the file";
  if (text.find('\r') != std::string_view::npos && text.find('\n') == std::string_view::npos)
    return "; lines must end in LF or CRLF, not CR alone";
  return "";
}

}  // namespace

Node parse_yaml(std::string_view text, const std::string& name) {
  if (text.size() > max_config_bytes) throw Failure(Fault::argument, name + ": a config is limited to 1 MiB");
  Converter converter(name);
  try {
    // A second document is looked for by itself: LoadAll never returns from some malformed texts.
    const YAML::Node document = YAML::Load(std::string(text));
    const size_t divider = text.find("\n---", size_t(std::max(document.Mark().pos, 0)) + 1);
    if (divider != std::string_view::npos && !YAML::Load(std::string(text.substr(divider))).IsNull()) {
      throw Failure(Fault::argument, name + ": a config is one YAML document, but '---' starts a second");
    }
    return converter.convert(document, "", document.Mark(), 0);
  } catch (const YAML::Exception& error) {
    throw Failure(Fault::argument,
                  converter.place(error.mark) + ": not valid YAML: " + error.msg + likely_cause(text));
  }
}

Assignment::Assignment(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size()) {
    throw Failure(Fault::argument, "--set takes KEY=VALUE, not " + io::cited(text));
  }
  key = key_of(text.substr(0, equals));
  const std::string typed = text.substr(equals + 1), place = "--set " + key;
  // Only lists and maps are read as YAML, so that a path may hold any character.
  value = typed[0] == '[' || typed[0] == '{' ? parse_yaml(typed, place)
                                             : Node{Node::Type::scalar, "", place, typed, {}};
}

bool Assignment::names_variable_of(const Node& config) const { return bool(config["variables"][key]); }

void Assignment::apply(Node& config) const {
  const std::string path = names_variable_of(config) ? "variables." + key : key;
  if (size_t(std::count(path.begin(), path.end(), '.')) > max_config_depth)
    value.refuse("the key has too many parts");
  Node* node = &config;
  for (size_t start = 0; start <= path.size();) {
    const size_t end = std::min(path.find('.', start), path.size());
    node = &descend(*node, path.substr(start, end - start), value);
    start = end + 1;
  }
  replace(*node, value);
}

void expand_variables(Node& config) {
  const Node variables = config["variables"];
  if (variables && variables.type != Node::Type::map) variables.refuse("expected 'name: value' pairs");
  Budget budget;
  for (Node& child : config.children) {
    if (child.key != "variables") expand(child, variables, budget, 1);
  }
}

}  // namespace undula::experiments
