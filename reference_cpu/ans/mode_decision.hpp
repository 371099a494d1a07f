// Stage: mode decision. It chooses the transform of an `ans` block.
#pragma once

#include "core/ans/choices.hpp"
#include "reference_cpu/block_io.hpp"

namespace undula::reference {

// The sum of `ans::coefficient_cost` over a block.
uint32_t block_cost(const Cube<float>& coefficients, float to_steps);

// `values` are working values, in which a NaN stands for a missing sample.
ans::ModeDecision decide_mode(const BlockShape& shape, Transform transform, const Cube<float>& values,
                              bool has_missing, float to_steps);

}  // namespace undula::reference
