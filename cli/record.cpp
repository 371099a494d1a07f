#include "cli/record.hpp"

#include <cmath>
#include <cstdio>

#include "io/text.hpp"

namespace undula::cli {
namespace {

// JSON has no word for infinity, but a number too large to hold reads back as one.
std::string json_number(double value) {
  if (std::isnan(value)) return "null";
  if (std::isinf(value)) return value > 0 ? "1e999" : "-1e999";
  return io::number_text(value);
}

}  // namespace

Record& Record::text(const char* name, std::string_view value) {
  std::string json = "\"";
  for (const char letter : value) {
    if (letter == '"' || letter == '\\') json += '\\';
    json += uint8_t(letter) < ' ' ? ' ' : letter;
  }
  entries_.push_back({name, std::string(value), json + '"'});
  return *this;
}

Record& Record::count(const char* name, uint64_t value) {
  entries_.push_back({name, std::to_string(value), std::to_string(value)});
  return *this;
}

Record& Record::number(const char* name, double value) {
  char plain[32];
  std::snprintf(plain, sizeof plain, "%.6g", value);
  entries_.push_back({name, plain, json_number(value)});
  return *this;
}

Record& Record::shape(const char* name, const Shape& value) {
  entries_.push_back({name, shape_text(value), "[" + joined_extents(value, ", ") + "]"});
  return *this;
}

void Record::print(bool as_json) const {
  if (!as_json) {
    for (const Entry& entry : entries_) std::printf("%-15s %s\n", entry.name.c_str(), entry.plain.c_str());
    return;
  }
  std::string members;
  for (const Entry& entry : entries_)
    members += (members.empty() ? "\"" : ", \"") + entry.name + "\": " + entry.json;
  std::printf("{%s}\n", members.c_str());
}

}  // namespace undula::cli
