// The stages of the lapped transform on the GPU. core/lapped/region.hpp explains them. Each function only
// enqueues its kernel, and all pointers are device memory. The kernels take their step from
// `Control::coding`.
#pragma once

#include "core/lapped/spectra.hpp"
#include "gpu/ans/stages.hpp"

namespace undula::gpu {

// What all kernels of the two transform stages share.
struct LappedPass {
  Gate gate;
  lapped::Spectra spectra;
  const LineMatrices* matrices;  // of the DCT, for a last tile that is short
};

// What the inverse slice stage does with its values.
struct SliceOutput {
  Field window;                 // it lies within one region
  lapped::Span items;           // those of that region
  bool working_values = false;  // whether the window takes them as they are, in binary32, in place of samples
};

// slices_forward.hip, for planes and volumes, and lines.hip. Both add their `lapped::SliceFlags` to `flags`.
void forward_slices(const Launcher& launcher, const Machine& machine, const LappedPass& pass,
                    const Field& field, uint32_t* flags);
void forward_lines(const Launcher& launcher, const LappedPass& pass, const Field& field, uint32_t* flags);

// slices_inverse.hip, for planes and volumes, and lines.hip.
void inverse_slices(const Launcher& launcher, const Machine& machine, const LappedPass& pass,
                    const SliceOutput& output, const std::optional<Correlation>& correlation);
void inverse_lines(const Launcher& launcher, const LappedPass& pass, const SliceOutput& output);

// blocks_forward.hip
enum class BlockResult : uint8_t {
  cost,               // the measure alone
  levels,             // the header, the contexts and the levels
  levels_and_error,   // as `levels`, with the squared error of the coefficients as the measure
  levels_and_energy,  // as `levels`, with the sum of the coefficients' squares as the measure
  levels_to_decode,   // as `levels`, and it sets the flag `not_representable` if that applies
};
void forward_blocks(const Launcher& launcher, const LappedPass& pass, const Source& source,
                    BlockResult result, const GroupedLevels& groups);

// blocks_inverse.hip. A decoder passes its `bodies`, and a block that has none decodes to zeros.
void inverse_blocks(const Launcher& launcher, const Machine& machine, const LappedPass& pass,
                    const Field& field, lapped::Span blocks, const GroupedLevels& groups,
                    const StoredBody* bodies);

// outliers.hip. `decoded` has the working values that the blocks decode to, where the source needs them.
void compare_samples(const Launcher& launcher, const Machine& machine, const Source& source,
                     const Field& decoded, const GroupedLevels& groups, uint32_t* bodies);

}  // namespace undula::gpu
