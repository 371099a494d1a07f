// Byte rANS, the part that codes a finished payload once more, under one histogram of its bytes.
// core/published/byte_rans.hpp has its layout.
#pragma once

#include <span>
#include <vector>

#include "core/published/byte_rans.hpp"

namespace undula::reference {

// Replaces the payload with its coded form if that is shorter. Returns the number of words that it then has.
uint32_t encode_byte_rans(std::span<uint32_t> payload);

// Returns the payload of a body that starts with a `ByteRansHeader`. Throws if the body is malformed.
std::vector<uint32_t> decode_byte_rans(std::span<const uint32_t> body);

}  // namespace undula::reference
