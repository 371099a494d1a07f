#include "experiments/runner/table.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "io/text.hpp"

namespace undula::experiments {
namespace {

std::string rounded(const std::string& cell) {
  const auto number = io::to_number(cell);
  if (!number) return cell;
  char text[32];
  std::snprintf(text, sizeof text, std::abs(*number) >= 1e4 && std::abs(*number) < 1e15 ? "%.0f" : "%.4g",
                *number);
  return text;
}

std::string padded(const std::string& text, size_t width, bool to_left) {
  const std::string space(width - std::min(width, text.size()), ' ');
  return to_left ? text + space : space + text;
}

// Gives a text such as "[encode us: transform 250 code 87] [decode us: ...]"
std::string stage_times(const Row& row) {
  std::string text;
  for (const std::string direction : {"encode", "decode"}) {
    const std::string prefix = direction + "_us_";
    std::string stages;
    for (const auto& [name, cell] : row.cells) {
      if (name.starts_with(prefix))
        stages.append(" ").append(name, prefix.size()).append(" ").append(rounded(cell));
    }
    if (!stages.empty()) text.append(" [").append(direction).append(" us:").append(stages).append("]");
  }
  return text;
}

void print_line(std::string line) {
  std::replace_if(
      line.begin(), line.end(), [](char letter) { return uint8_t(letter) < ' '; }, ' ');
  line.erase(line.find_last_not_of(' ') + 1);
  std::puts(line.c_str());
  std::fflush(stdout);
}

}  // namespace

Table::Table(const Names& columns, const std::vector<Case>& cases)
    : total_("/" + std::to_string(cases.size())) {
  std::string heading(2 * total_.size() - 1, ' ');
  for (const std::string_view name : columns) {
    size_t width = 0;
    bool is_label = false;
    for (const Case& item : cases) {
      is_label |= std::any_of(item.labels.cells.begin(), item.labels.cells.end(),
                              [&](auto& cell) { return cell.first == name; });
      width = std::max(width, item.labels.get(name).size());
    }
    if (is_label && width == 0) continue;
    columns_.push_back({std::string(name), std::max(name.size(), is_label ? width : 7), is_label});
    heading += "  " + padded(columns_.back().name, columns_.back().width, is_label);
  }
  print_line(heading);
}

void Table::print(const Row& row, size_t number) const {
  std::string line = padded(std::to_string(number) + total_, 2 * total_.size() - 1, false);
  const std::string status = row.get("status"), note = row.get("note");
  for (const Column& column : columns_) {
    const std::string cell = row.get(column.name);
    line += "  " + padded(column.is_label ? cell : rounded(cell), column.width, column.is_label);
  }
  if (status != "ok") line.erase(line.find_last_not_of(' ') + 1).append("  " + status + ":");
  print_line(line + (note.empty() ? "" : " " + note) + stage_times(row));
}

}  // namespace undula::experiments
