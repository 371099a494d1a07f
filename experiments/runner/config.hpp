// A YAML config as a tree whose every value knows its file and line. Errors are Fault::argument.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/failure.hpp"
#include "core/geometry.hpp"

namespace undula::experiments {

using Names = std::vector<std::string_view>;

// In lower case, and with '-' for '_': how names are compared.
std::string plain_name(std::string_view name);
// For a message about a name that is not valid.
std::string suggestion(std::string_view name, const Names& valid);

struct Node {
  enum class Type : uint8_t { absent, scalar, list, map };

  Type type = Type::absent;
  std::string key;    // in its map, in lower case; an item of a list has the list's
  std::string place;  // "file:line"
  std::string value;  // of a scalar
  std::vector<Node> children;

  explicit operator bool() const { return type != Type::absent; }
  // An absent node, if this is no map or lacks the key.
  const Node& operator[](std::string_view name) const;
  const Node& required(std::string_view name) const;
  // The items of a list, none for an absent node, and otherwise the node itself.
  std::span<const Node> items() const;

  // Refuses anything but a map with keys from `valid`, and names the nearest valid key.
  void allow(const Names& valid) const;
  [[noreturn]] void refuse(const std::string& reason) const;
  // Calls `parse`, and adds this node's place to its Failure.
  template <class Parse>
  auto blame(Parse parse) const {
    try {
      return parse();
    } catch (const Failure& failure) {
      refuse(failure.what());
    }
  }

  const std::string& text() const;
  double number() const;  // finite
  double positive() const;
  int integer(int least, int most) const;
  bool flag() const;
  Shape shape() const;                      // a list, or "64x128x128"
  size_t choice(const Names& valid) const;  // the position of the value in `valid`

  // The same, for keys that may be left out.
  std::string text_or(const std::string& fallback) const { return *this ? text() : fallback; }
  double number_or(double fallback) const { return *this ? number() : fallback; }
  int integer_or(int fallback, int least, int most) const { return *this ? integer(least, most) : fallback; }
  bool flag_or(bool fallback) const { return *this ? flag() : fallback; }
};

}  // namespace undula::experiments
