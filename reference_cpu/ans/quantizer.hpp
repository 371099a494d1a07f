// Stage: quantizer. It turns the coefficients of an `ans` block into contexts and levels, and back.
#pragma once

#include "core/ans/choices.hpp"
#include "reference_cpu/ans/contexts.hpp"

namespace undula::reference {

// Chooses the code of the block's step multiplier, for a stream with a pointwise bound.
uint32_t choose_multiplier_code(const BlockShape& shape, const Cube<float>& coefficients, float to_steps);

// `groups` comes with its grouping. Returns false if a level is not representable.
bool quantize(const BlockShape& shape, const ans::Quantizer& quantizer, const Cube<float>& coefficients,
              Groups& groups);

void dequantize(const BlockShape& shape, const ans::Dequantizer& dequantizer, const Groups& groups,
                Cube<float>& coefficients);

// The sum of the squared differences between two cubes of coefficients, in the order of `ans::add_error`.
float coefficient_error(const BlockShape& shape, const Cube<float>& exact, const Cube<float>& dequantized);

}  // namespace undula::reference
