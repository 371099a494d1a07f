// Stage: entropy coder. It codes the contexts and levels of an `ans` block into an rANS stream, in the order
// of "The rANS stream of a block" in docs/format.md.
#pragma once

#include <vector>

#include "reference_cpu/ans/contexts.hpp"

namespace undula::reference {

// Also fills in the fields of the header that describe the stream. There are no words if no group is
// significant.
std::vector<uint32_t> entropy_encode(const BlockShape& shape, const Groups& groups, ans::BlockHeader& header);

// `words` is the rest of the body. Throws if the stream is malformed.
void entropy_decode(const BlockShape& shape, ans::BlockHeader header, std::span<const uint32_t> words,
                    Groups& groups);

}  // namespace undula::reference
