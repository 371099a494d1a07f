// What a CPU backend provides for the lapped transform. cpu_pipeline/ calls these for the slices
// and blocks of a region. A backend lays out the spectra in its own way, so none of these may decline.
#pragma once

#include "core/block_kernels.hpp"
#include "core/lapped/spectra.hpp"

namespace undula::lapped {

// What a block's outlier lists are found from.
struct Comparison {
  const Field& samples;
  bool met_missing;      // whether the region has a missing sample
  const Field& decoded;  // under a bound, the samples that the region's levels decode to
};

// What a backend may note about a block's lines along z, in an order of its own. With it, the later passes of
// a search need not transform the lines that quantize to zero, which are most.
struct BlockSummary {
  alignas(64) float peaks[block_lines], energies[block_lines];
  bool is_set;
};

// The spectra that an encoder makes its blocks from.
struct EncoderSpectra : Spectra {
  BlockSummary* summaries;  // one for each block of a volume, or null if these spectra serve only one pass
};

struct EncodedBlock {
  CodedBlock coded;  // `raw_entry` says that the lapped transform must be given up
  double energy;     // the sum of the squares of its coefficients, in samples, if that was asked for
};

struct Kernels {
  // The slice stage. Returns `SliceFlags`.
  uint32_t (*forward_slice)(const Field& field, const Coding& coding, SliceTask task, const Spectra& spectra,
                            void* workspace);
  // Writes the part of the task's rows that lies in the window.
  void (*inverse_slice)(const Field& window, double step, SliceTask task, const Spectra& spectra,
                        void* workspace);

  // The block stage. The next three take a block from the spectra to its coefficients first.

  // Returns the block's cost, or the squared error of its coefficients.
  double (*measure)(const Field& field, const Coding& coding, Measure measure, uint32_t block,
                    const EncoderSpectra& spectra, void* workspace);
  // Writes what the block's levels decode to into `decoded`. Returns false if they are not representable.
  bool (*round_trip)(const Field& field, const Coding& coding, uint32_t block, const Spectra& spectra,
                     const Spectra& decoded, void* workspace);
  EncodedBlock (*encode)(const Comparison& comparison, const Coding& coding, bool wants_energy,
                         uint32_t block, const EncoderSpectra& spectra, uint32_t* body, void* workspace);

  // Takes a body that is not empty back into the spectra, whose masks must have been cleared. Throws if it is
  // malformed.
  void (*decode)(const Field& window, const Quantization& quantization, uint32_t block,
                 std::span<const uint32_t> body, const Spectra& spectra, void* workspace);
  // Applies a body's outlier lists to the samples in the window.
  void (*apply_outliers)(const Field& window, double bound, uint32_t block, std::span<const uint32_t> body,
                         void* workspace);
  // The squared difference between a block's finite samples and the decoded ones, in the order of
  // core/sums.hpp.
  double (*sample_error)(const Field& samples, const Field& decoded, uint32_t block);
};

}  // namespace undula::lapped
