// Named results, printed one to a line or as one JSON object.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/geometry.hpp"

namespace undula::cli {

class Record {
 public:
  Record& text(const char* name, std::string_view value);
  Record& count(const char* name, uint64_t value);
  Record& number(const char* name, double value);
  Record& shape(const char* name, const Shape& value);
  void print(bool as_json) const;

 private:
  struct Entry {
    std::string name;
    std::string shown;  // the value as a line shows it
    std::variant<std::string, uint64_t, double, std::vector<uint64_t>> value;
  };

  std::string json() const;

  std::vector<Entry> entries_;
};

}  // namespace undula::cli
