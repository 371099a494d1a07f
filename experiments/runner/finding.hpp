// What a case of an experiment finds: rows of the CSV, and arrays for figures, which go into the record.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/portable.hpp"

namespace undula::experiments {

// Cells in the order of their first use. The table's columns are those of all its rows.
struct Row {
  std::vector<std::pair<std::string, std::string>> cells;

  Row& set(std::string_view column, std::string_view text);
  Row& set(std::string_view column, double number);  // whole numbers exactly, others to 7 digits
  Row& set(const Row& other);
  std::string get(std::string_view column) const;  // empty if the cell is
};

// An image or a curve. It is stored to 11 bits, relative to each value, down to 2^-29 of the largest.
struct Exhibit {
  std::string name;  // what it shows, such as "error_slice"
  Row labels;        // which row it belongs to, and what its axes need
  std::vector<uint64_t> shape;
  std::vector<float> values;
};

struct Finding {
  std::vector<Row> rows;  // a `status` of "failed" in any makes the run fail
  std::vector<Exhibit> exhibits = {};
};

}  // namespace undula::experiments
