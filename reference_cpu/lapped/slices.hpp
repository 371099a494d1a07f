// Stage: slices of the lapped transform. It takes the samples of a slice to the spectra of its tiles, along y
// and then x, and back. The inverse first unfolds the spectra along z. The arguments are those of
// `lapped::Kernels`.
#pragma once

#include "core/lapped/kernels.hpp"

namespace undula::reference {

uint32_t forward_slice(const Field& field, const Coding& coding, lapped::SliceTask task,
                       const lapped::Spectra& spectra, void* workspace);
void inverse_slice(const Field& window, double step, lapped::SliceTask task, const lapped::Spectra& spectra,
                   void* workspace);

}  // namespace undula::reference
