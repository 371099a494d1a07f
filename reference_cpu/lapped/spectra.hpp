// The oracle's layout of the scratch of the lapped transform: each spectrum is its 32 rows, one after
// another.
#pragma once

#include <algorithm>

#include "core/lapped/spectra.hpp"

namespace undula::reference {

// The spectrum of one tile in one slice.
class TileSpectrum {
 public:
  TileSpectrum(const lapped::Spectra& spectra, uint32_t item, int64_t slice, int64_t row, int64_t column) {
    const uint64_t number = spectra.number(spectra.stack(item, row, column), slice);
    values_ = spectra.values + number * block_lines;
    mask_ = spectra.masks + number;
  }

  float at(int ky, int kx) const {
    return (*mask_ >> lapped::patch_bit(ky, kx) & 1) != 0 ? values_[side * ky + kx] : 0;
  }

  // Stores the coefficients. A patch is absent if none of its magnitudes exceeds the threshold.
  void set(const float (&coefficients)[side][side], float threshold) const {
    std::copy_n(coefficients[0], block_lines, values_);
    *mask_ = 0;
    for (int ky = 0; ky < side; ++ky) {
      for (int kx = 0; kx < side; ++kx) {
        if (abs(coefficients[ky][kx]) > threshold)
          *mask_ |= lapped::PatchMask(1) << lapped::patch_bit(ky, kx);
      }
    }
  }

 private:
  float* values_;
  lapped::PatchMask* mask_;
};

}  // namespace undula::reference
