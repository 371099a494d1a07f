// The GPU's layout of the scratch of the lapped transform. Twin: reference_cpu/lapped/spectra.hpp.
//
// A spectrum is its 32 patches, band after band, and a patch is its 4 rows of 8 coefficients. So a patch is
// one line of the cache, and a row of it is one sector. Byte b of a spectrum's mask belongs to band b.
//
// The kernels work in teams of 32 neighbouring lanes, which are a wave or half of one. Lane l of a team holds
// row l / 8 of a band.
#pragma once

#include "gpu/lapped/stages.hpp"
#include "gpu/line.hpp"

namespace undula::gpu {

constexpr int band_count = side / lapped::band_rows;
constexpr int patches_per_band = side / lapped::patch_columns;
constexpr int patch_size = lapped::band_rows * lapped::patch_columns;

UNDULA_DEVICE int team_index() { return thread_index() >> 5; }
UNDULA_DEVICE int team_lane() { return thread_index() & 31; }
UNDULA_DEVICE int row_in_band() { return team_lane() >> 3; }
UNDULA_DEVICE uint32_t team_ballot(bool vote) { return uint32_t(ballot(vote) >> (lane_index() & 32)); }

// Joins values of up to 16 bits.
UNDULA_DEVICE uint32_t team_or(uint32_t bits) {
  const int shift = (lane_index() & 32) / 2;
  return wave_or(bits << shift) >> shift & 0xFFFF;
}

// Where the value at (ky, kx) lies in its spectrum.
UNDULA_DEVICE uint32_t spectrum_offset(uint32_t ky, uint32_t kx) {
  const uint32_t patch = patches_per_band * (ky / lapped::band_rows) + kx / lapped::patch_columns;
  return patch_size * patch + lapped::patch_columns * (ky % lapped::band_rows) + kx % lapped::patch_columns;
}

// Row ky of one spectrum. A row of a spectrum that does not exist reads as zeros, and takes no writes.
class SpectrumRow {
 public:
  UNDULA_DEVICE SpectrumRow(const lapped::Spectra& spectra, uint64_t number, uint32_t ky, bool exists)
      : quads_(
            reinterpret_cast<Quad<float>*>(spectra.values + number * block_lines + spectrum_offset(ky, 0))),
        band_mask_(reinterpret_cast<uint8_t*>(spectra.masks + number) + ky / lapped::band_rows),
        exists_(exists) {}

  // Returns a bit for each patch of the row's band that is present.
  UNDULA_DEVICE uint32_t patches() const { return exists_ ? *band_mask_ : 0; }

  // Returns the coefficients from 4 i on.
  UNDULA_DEVICE Quad<float> quad(int i, uint32_t present) const {
    return (present >> i / 2 & 1) != 0 ? load_constant(address(i)) : Quad<float>{};
  }

  UNDULA_DEVICE void load(Line& line) const {
    const uint32_t present = patches();
    UNDULA_UNROLL
    for (int i = 0; i < side / 4; ++i) set_quad(line, i, quad(i, present));
  }

  // The four lanes that hold a band store those of its patches in which a magnitude exceeds the threshold.
  // The whole wave makes the call.
  UNDULA_DEVICE void store(const Line& line, float threshold) const {
    uint32_t present = 0;
    UNDULA_UNROLL
    for (int patch = 0; patch < patches_per_band; ++patch) {
      const float largest = fmax(largest_of_four(&line[8 * patch]), largest_of_four(&line[8 * patch + 4]));
      present |= exists_ && largest > threshold ? 1U << patch : 0;
    }
    present |= shuffle_xor(present, 8);
    present |= shuffle_xor(present, 16);
    UNDULA_UNROLL
    for (int i = 0; i < side / 4; ++i) {
      if ((present >> i / 2 & 1) != 0) *address(i) = quad_of(line, i);
    }
    set_patches(present);
  }

  UNDULA_DEVICE void set_patches(uint32_t present) const {
    if (exists_ && row_in_band() == 0) *band_mask_ = uint8_t(present);
  }

 private:
  UNDULA_DEVICE Quad<float>* address(int i) const { return quads_ + (i / 2 * (patch_size / 4) + i % 2); }

  Quad<float>* quads_;
  uint8_t* band_mask_;
  bool exists_;
};

}  // namespace undula::gpu
