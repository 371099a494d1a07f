// The second stage of `octree-ans`; core/published/byte_model.hpp has its layout.
#pragma once

#include <span>
#include <vector>

#include "core/published/byte_model.hpp"

namespace undula::reference {

// Replaces the payload with its coded form if that is shorter. Returns the number of words it then has.
uint32_t shorten_bytes(std::span<uint32_t> payload);

// The payload of a body that starts with a head. Throws Fault::corrupt if it is malformed.
std::vector<uint32_t> restore_bytes(std::span<const uint32_t> body);

}  // namespace undula::reference
