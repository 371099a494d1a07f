// Splits a stream into its blocks, and finds where two streams or two arrays first differ.
#pragma once

#include <string>
#include <vector>

#include "core/header.hpp"
#include "experiments/arrays/array.hpp"

namespace undula::experiments {

// Returns each block's body without its checksum. An empty block has an empty body.
std::vector<Bytes> bodies_of(Bytes stream);

// Each is empty if there is no difference, and otherwise says where the first is and what both sides hold.
std::string body_difference(Bytes expected, Bytes found);
std::string byte_difference(Bytes expected, Bytes found);
// Samples are compared by their bits. `rank` is the rank of the blocks, or 0 to name no block.
std::string sample_difference(const Array& expected, const Array& found, int rank);

}  // namespace undula::experiments
