// What an `ans` block says of single samples: corrections under a bound, and samples that are not finite.
#pragma once

#include <vector>

#include "core/ans/block.hpp"
#include "reference_cpu/block_io.hpp"

namespace undula::reference {

// Appends the lists that turn `decoded` into what the decoder must return, and marks them in the head.
// A bound of 0 asks for no corrections.
template <class Sample>
void encode_lists(const BlockShape& shape, const Cube<Sample>& samples, const Cube<Sample>& decoded,
                  double bound, ans::Head& head, std::vector<uint32_t>& body);

// `lists` must have passed ans::find_parts.
template <class Sample>
void apply_lists(ans::Head head, const uint32_t* lists, double bound, Cube<Sample>& decoded);

}  // namespace undula::reference
