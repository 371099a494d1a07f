// A YAML config is held as a tree in which every value knows its file and line. Errors are Fault::argument.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/failure.hpp"
#include "core/geometry.hpp"

namespace undula::experiments {

using Names = std::vector<std::string_view>;

// Returns a name as it is compared: in lower case, and with '-' for '_'.
std::string normalized_name(std::string_view name);
// Names the nearest valid name and lists the others, for a message about a name that is not valid.
std::string suggestion(std::string_view name, const Names& valid);

struct Node {
  enum class Type : uint8_t { absent, scalar, list, map };

  Type type = Type::absent;
  std::string key;    // its key in its map, in lower case; an item of a list has the list's key
  std::string place;  // "file:line"
  std::string value;  // the text of a scalar
  std::vector<Node> children;

  explicit operator bool() const { return type != Type::absent; }
  // Returns an absent node if this is no map or lacks the key.
  const Node& operator[](std::string_view name) const;
  const Node& required(std::string_view name) const;
  // Returns the items of a list, none for an absent node, and otherwise the node itself.
  std::span<const Node> items() const;

  // Refuses anything but a map with keys from `valid`, and names the nearest valid key.
  void allow(const Names& valid) const;
  [[noreturn]] void refuse(const std::string& reason) const;
  // Calls `parse`, and adds this node's place to its Failure.
  template <class Parse>
  auto with_place(Parse parse) const {
    try {
      return parse();
    } catch (const Failure& failure) {
      refuse(failure.what());
    }
  }

  const std::string& text() const;
  double number() const;  // is always finite
  double positive() const;
  int integer(int least, int most) const;
  bool flag() const;
  Shape shape() const;                      // reads a list, or "64x128x128"
  size_t choice(const Names& valid) const;  // returns the position of the value in `valid`

  // These read keys that may be left out.
  std::string text_or(const std::string& fallback) const { return *this ? text() : fallback; }
  double number_or(double fallback) const { return *this ? number() : fallback; }
  int integer_or(int fallback, int least, int most) const { return *this ? integer(least, most) : fallback; }
  bool flag_or(bool fallback) const { return *this ? flag() : fallback; }
};

}  // namespace undula::experiments
