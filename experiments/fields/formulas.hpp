// Fields that need no file.
#pragma once

#include "experiments/arrays/array.hpp"
#include "experiments/fields/source.hpp"

namespace undula::experiments {

// The field is binary32, in host memory.
//   sines:  the product over axes of sin(wavenumber * position); an axis whose wavenumber is 0 is left out
//   noise:  white and uniform, of unit RMS
//   shells: waves around a point, zero beyond their front, with a patch of noise and rare spikes. It has
//           empty, sparse, dense and wide-valued blocks; with `non_finite`, also NaN and infinity.
Array generate(const Origin& origin);

}  // namespace undula::experiments
