// Stage: transform. A block is transformed along one axis after another, and each line by core/transforms/.
#pragma once

#include "core/transforms/basis.hpp"
#include "reference_cpu/block_io.hpp"

namespace undula::reference {

using Line = float[side];

// Transforms the first `length` elements of a line.
void forward_line(Line& line, int length, Basis basis);

// With `has_missing`, a NaN stands for a missing sample, and an `Extrapolator` gives it a value. A line
// without any sample stays missing for the next axis to fill, and what is still missing in the end becomes
// zero.
void forward_transform(const BlockShape& shape, Basis basis, Cube<float>& block, bool has_missing = false);

void inverse_transform(const BlockShape& shape, Basis basis, Cube<float>& block);

}  // namespace undula::reference
