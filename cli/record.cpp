#include "cli/record.hpp"

#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "core/shapes.hpp"

namespace undula::cli {

Record& Record::text(const char* name, std::string_view value) {
  entries_.push_back({name, std::string(value), std::string(value)});
  return *this;
}

Record& Record::count(const char* name, uint64_t value) {
  entries_.push_back({name, std::to_string(value), value});
  return *this;
}

Record& Record::number(const char* name, double value) {
  char shown[32];
  std::snprintf(shown, sizeof shown, "%.6g", value);
  entries_.push_back({name, shown, value});
  // JSON has no word for infinity, but a number too large to hold reads back as one. The library cannot write
  // such a number, so it passes as a string, whose quotes `json` removes.
  if (std::isinf(value)) entries_.back().value = value > 0 ? "1e999" : "-1e999";
  return *this;
}

Record& Record::shape(const char* name, const Shape& value) {
  entries_.push_back(
      {name, shape_text(value), std::vector<uint64_t>(value.extent, value.extent + value.axes)});
  return *this;
}

std::string Record::json() const {
  auto object = nlohmann::ordered_json::object();
  for (const Entry& entry : entries_)
    std::visit([&](const auto& value) { object[entry.name] = value; }, entry.value);
  std::string text = object.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
  for (const std::string infinity : {"1e999", "-1e999"}) {
    const std::string quoted = '"' + infinity + '"';
    for (size_t at = text.find(quoted); at != std::string::npos; at = text.find(quoted, at))
      text.replace(at, quoted.size(), infinity);
  }
  return text;
}

void Record::print(bool as_json) const {
  if (as_json) {
    std::puts(json().c_str());
    return;
  }
  for (const Entry& entry : entries_) std::printf("%-15s %s\n", entry.name.c_str(), entry.shown.c_str());
}

}  // namespace undula::cli
