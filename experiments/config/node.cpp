#include "experiments/config/node.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/failure.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t i = 1; i <= b.size(); ++i) {
      const size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = costs[i];
      costs[i] = std::min({replaced, costs[i] + 1, costs[i - 1] + 1});
    }
  }
  return costs.back();
}

}  // namespace

std::string normalized_name(std::string_view name) {
  std::string normalized = io::lower_case(io::unquoted(name));
  std::replace(normalized.begin(), normalized.end(), '_', '-');
  return normalized;
}

std::string suggestion(std::string_view name, const Names& valid) {
  if (valid.empty()) return "there is none to choose from";
  const std::string start = normalized_name(name.substr(0, 64));
  const auto nearest = std::min_element(valid.begin(), valid.end(), [&](auto a, auto b) {
    return edit_distance(start, normalized_name(a)) < edit_distance(start, normalized_name(b));
  });
  std::string text = "the nearest is " + io::cited(*nearest) + " (valid: ";
  const size_t listed = std::min<size_t>(valid.size(), 32);
  for (size_t i = 0; i < listed; ++i) text.append(i == 0 ? "" : ", ").append(valid[i]);
  return text + (listed < valid.size() ? ", ...)" : ")");
}

const Node& Node::operator[](std::string_view name) const {
  static const Node absent;
  if (type != Type::map) return absent;
  const auto found =
      std::find_if(children.begin(), children.end(), [&](auto& child) { return child.key == name; });
  return found == children.end() ? absent : *found;
}

const Node& Node::required(std::string_view name) const {
  const Node& child = (*this)[name];
  if (child.items().empty()) refuse("a value for " + io::cited(name) + " is missing");
  return child;
}

std::span<const Node> Node::items() const {
  if (type == Type::list) return children;
  return {this, type == Type::absent ? 0U : 1U};
}

void Node::allow(const Names& valid) const {
  if (type == Type::absent) return;
  if (type != Type::map) refuse("expected 'key: value' pairs");
  for (const Node& child : children) {
    if (std::find(valid.begin(), valid.end(), child.key) != valid.end()) continue;
    throw Failure(Fault::argument, child.place + ": unknown key " + io::cited(child.key) + "; " +
                                       suggestion(child.key, valid));
  }
}

void Node::refuse(const std::string& reason) const {
  throw Failure(Fault::argument, place + ": " + (key.empty() ? "" : "in " + io::cited(key) + ", ") + reason);
}

const std::string& Node::text() const {
  if (type != Type::scalar) refuse("expected a single value");
  return value;
}

double Node::number() const {
  const auto number = io::to_number(io::unquoted(text()));
  if (!number || !std::isfinite(*number)) refuse(io::cited(value) + " is not a number such as 0.125 or 1e-2");
  return *number;
}

double Node::positive() const {
  if (number() <= 0) refuse("the value must be above 0, not " + value);
  return number();
}

int Node::integer(int least, int most) const {
  const double real = number();
  if (real != std::floor(real) || real < least || real > most) {
    refuse(io::cited(value) + " is not a whole number from " + std::to_string(least) + " to " +
           std::to_string(most));
  }
  return int(real);
}

bool Node::flag() const { return choice({"false", "true", "no", "yes", "off", "on", "0", "1"}) % 2 == 1; }

Shape Node::shape() const {
  std::string joined;
  for (const Node& item : items()) joined += (joined.empty() ? "" : ",") + item.text();
  return with_place([&] { return io::parse_shape(joined); });
}

size_t Node::choice(const Names& valid) const {
  const std::string name = normalized_name(text());
  for (size_t i = 0; i < valid.size(); ++i) {
    if (normalized_name(valid[i]) == name) return i;
  }
  refuse("unknown name " + io::cited(value) + "; " + suggestion(value, valid));
}

}  // namespace undula::experiments
