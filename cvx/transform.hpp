// These apply the 9/7 wavelet to a packed block, whose sides are powers of two from 8 to 256, or 1 along z.
#pragma once

#include "core/geometry.hpp"

namespace undula::cvx {

void forward_transform(Triple sides, float* block);
void inverse_transform(Triple sides, float* block);

}  // namespace undula::cvx
