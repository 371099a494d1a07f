#include "experiments/support/result.hpp"

#include <cmath>
#include <cstdio>

namespace undula::experiments {

Row& Row::set(std::string_view column, std::string_view text) {
  for (auto& [name, cell] : cells) {
    if (name != column) continue;
    cell = text;
    return *this;
  }
  cells.emplace_back(column, text);
  return *this;
}

Row& Row::set(std::string_view column, double number) {
  const bool whole = number == std::floor(number) && std::abs(number) < 0x1p53;
  char text[32];
  std::snprintf(text, sizeof text, whole ? "%.0f" : "%.7g", number);
  return set(column, text);
}

Row& Row::set(const Row& other) {
  for (const auto& [name, cell] : other.cells) set(name, cell);
  return *this;
}

std::string Row::get(std::string_view column) const {
  for (const auto& [name, cell] : cells) {
    if (name == column) return cell;
  }
  return "";
}

}  // namespace undula::experiments
