// Rows and arrays as text.
#pragma once

#include <span>

#include "experiments/support/result.hpp"

namespace undula::experiments {

// The table follows RFC 4180. Text that a spreadsheet would take for a formula, or that starts with an
// apostrophe, gets an apostrophe in front.
std::string csv_of(const std::vector<Row>& rows);

// Each value is a little-endian binary16 times 2^exponent.
struct PackedValues {
  int exponent;
  std::string base64;
};

PackedValues pack_values(std::span<const float> values);

}  // namespace undula::experiments
