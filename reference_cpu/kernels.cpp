#include "reference_cpu/kernels.hpp"

#include "reference_cpu/ans/codec.hpp"
#include "reference_cpu/energy.hpp"
#include "reference_cpu/published/coders.hpp"
#include "reference_cpu/quantizer.hpp"

namespace undula::reference {
namespace {

bool energy(const Field& field, uint32_t first, std::span<Energy> energies, void* /*workspace*/) {
  for (Energy& one : energies) one = block_energy(field, first++);
  return true;
}

std::optional<double> error(const Field& field, const Coding& coding, uint32_t block, void* workspace) {
  return ans_error(field, coding, block, workspace);
}

std::optional<CodedBlock> encode(const Field& field, const Coding& coding, uint32_t block, uint32_t* body,
                                 void* workspace) {
  if (coding.settings.codec == Codec::ans) return encode_ans(field, coding, block, body, workspace);
  Levels& levels = *static_cast<Levels*>(workspace);
  if (!quantize_block(field, coding.quantization.step, block, levels)) return CodedBlock{raw_entry, 0};
  const int slices = slice_count(field.grid, place_of(field.grid, block));
  return encode_levels(coding.settings.codec, slices, levels, body, field.grid.rank);
}

bool decode(const Field& window, Codec codec, const Quantization& quantization, uint32_t block,
            std::span<const uint32_t> body, void* workspace) {
  if (codec == Codec::ans) {
    decode_ans(window, quantization, block, body, workspace);
    return true;
  }
  Levels& levels = *static_cast<Levels*>(workspace);
  decode_levels(codec, slice_count(window.grid, place_of(window.grid, block)), body, levels,
                window.grid.rank);
  reconstruct_block(window, quantization.step, block, levels);
  return true;
}

}  // namespace

const BlockKernels& kernels() {
  static constexpr BlockKernels table = {energy, error, encode, decode};
  return table;
}

}  // namespace undula::reference
