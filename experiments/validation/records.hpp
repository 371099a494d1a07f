// The blocks of a stream, and where two streams or two arrays first differ.
#pragma once

#include <string>

#include "core/header.hpp"
#include "experiments/fields/array.hpp"

namespace undula::experiments {

// One per block, without its checksum; empty for an empty block.
std::vector<Bytes> bodies_of(Bytes stream);

// Each is empty if there is no difference, and otherwise says where the first is and what both sides hold.
std::string body_difference(Bytes expected, Bytes found);
std::string byte_difference(Bytes expected, Bytes found);
// Of bits. `rank` is that of the blocks, or 0 not to name one.
std::string sample_difference(const Array& expected, const Array& found, int rank);

}  // namespace undula::experiments
