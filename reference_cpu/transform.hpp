// The separable block transforms.
#pragma once

#include "core/basis.hpp"
#include "reference_cpu/block_io.hpp"

namespace undula::reference {

// With `fill_gaps`, a NaN stands for a missing sample, and a GapFiller gives it a value. A line without any
// sample stays missing for the next axis to fill, and what is missing in the end is zero.
void forward_transform(const BlockShape& shape, Basis basis, Cube<float>& block, bool fill_gaps = false);

void inverse_transform(const BlockShape& shape, Basis basis, Cube<float>& block);

}  // namespace undula::reference
