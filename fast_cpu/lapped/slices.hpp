// Stage: slices of the lapped transform. These are two of the `lapped::Kernels`. Like target.cpp, slices.cpp
// is compiled once for each instruction set. Twin: reference_cpu/lapped/slices.cpp.
#pragma once

#include "core/lapped/kernels.hpp"
#include "fast_cpu/vectors.hpp"

namespace undula::fast::HWY_NAMESPACE {

uint32_t forward_lapped_slice(const Field& field, const Coding& coding, lapped::SliceTask task,
                              const lapped::Spectra& spectra, void* workspace);
void inverse_lapped_slice(const Field& window, double step, lapped::SliceTask task,
                          const lapped::Spectra& spectra, void* workspace);

}  // namespace undula::fast::HWY_NAMESPACE
