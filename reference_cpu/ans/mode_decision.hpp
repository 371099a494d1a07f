// Stage: mode decision. It chooses the transform of an `ans` block.
#pragma once

#include "core/ans/format.hpp"
#include "reference_cpu/block_io.hpp"

namespace undula::reference {

// `values` are working values, in which a NaN stands for a missing sample.
ans::Kind choose_kind(const BlockShape& shape, Transform transform, const Cube<float>& values,
                      bool has_missing, float to_steps);

}  // namespace undula::reference
