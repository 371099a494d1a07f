// The result of a case: rows for results.csv, and arrays for figures, which are attached to record.json.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/portable.hpp"

namespace undula::experiments {

// A row keeps its cells in the order in which they were first set. A table has the columns of all its rows.
struct Row {
  std::vector<std::pair<std::string, std::string>> cells;

  Row& set(std::string_view column, std::string_view text);
  Row& set(std::string_view column, double number);  // keeps whole numbers exactly, and others to 7 digits
  Row& set(const Row& other);
  std::string get(std::string_view column) const;  // is empty for a cell that was never set
};

// An attachment is an image or a curve. The record keeps 11 bits of each value, down to 2^-29 of the largest.
struct Attachment {
  std::string name;  // what it shows, such as "error_slice"
  Row labels;        // which row it belongs to, and what its axes need
  std::vector<uint64_t> shape;
  std::vector<float> values;
};

struct Result {
  std::vector<Row> rows;  // a `status` of "failed" in any makes the run fail
  std::vector<Attachment> attachments = {};
};

// A case throws this if it lacks a peer, a data set or a GPU. Its row then gets the status "absent", and that
// of a case that throws Fault::unsupported gets "unsupported". Neither fails the run.
struct Absent {
  std::string reason;
};

}  // namespace undula::experiments
