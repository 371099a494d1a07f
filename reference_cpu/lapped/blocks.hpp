// Stage: blocks of the lapped transform. It takes the spectra of a block's tiles to its coefficients, and
// back. In a volume that is the transform along z. In a plane or a line, the spectra are the coefficients
// already.
#pragma once

#include "core/lapped/spectra.hpp"
#include "reference_cpu/block_io.hpp"

namespace undula::reference {

void forward_block(const Grid& grid, uint32_t block, const lapped::Spectra& spectra,
                   Cube<float>& coefficients);

// Writes the spectra that `spectra` has room for. They are still folded along z. It overwrites the
// coefficients.
void inverse_block(const Grid& grid, uint32_t block, Cube<float>& coefficients,
                   const lapped::Spectra& spectra);

}  // namespace undula::reference
