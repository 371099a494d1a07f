// What a CPU backend provides for one block. cpu_pipeline/ holds the loop over blocks, the scan and the
// packing, which are the same for all of them.
#pragma once

#include <optional>
#include <span>

#include "core/codecs.hpp"
#include "core/layout.hpp"

namespace undula {

// Each thread has this much memory, aligned to 64 bytes, which a kernel may use as it likes during a call.
constexpr size_t workspace_bytes = size_t(10) * block_samples * sizeof(float);

struct CodedBlock {
  uint16_t entry;          // for the index; the pipeline itself writes the body of a raw block
  uint32_t payload_bytes;  // 0 for a raw block
};

// The published quantizer's output. Line l holds 32 coefficients: along z at (y, x) = (l / 32, l % 32) for
// rank 3, and row l % 32 of tile l / 32 for rank 2.
struct Levels {
  int32_t line[block_lines][side];
};

// A kernel of a backend other than the oracle may decline a block, by an empty result or false. The oracle's
// kernel then takes that block. All kernels run with subnormals enabled and rounding to nearest.
struct BlockKernels {
  // Measures the energies of `energies.size()` blocks from `first` on.
  bool (*energy)(const Field& field, uint32_t first, std::span<Energy> energies, void* workspace);
  // Returns the squared error of an `ans` block, as the search for an SNR counts it.
  std::optional<double> (*error)(const Field& field, const Coding& coding, uint32_t block, void* workspace);
  // Returns the least cost that the mode decision of `best` finds for an `ans` block. It is 0 for a block
  // that is constant, or too large for a transform.
  std::optional<double> (*cost)(const Field& field, const Coding& coding, uint32_t block, void* workspace);
  // Writes the body, padding included. `body` has room for `max_coded_words`.
  std::optional<CodedBlock> (*encode)(const Field& field, const Coding& coding, uint32_t block,
                                      uint32_t* body, void* workspace);
  // Takes a body that is neither empty nor raw, and throws Fault::corrupt if it is malformed.
  bool (*decode)(const Field& window, Codec codec, const Quantization& quantization, uint32_t block,
                 std::span<const uint32_t> body, void* workspace);
};

}  // namespace undula
