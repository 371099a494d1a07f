#include "reference_cpu/kernels.hpp"

#include "reference_cpu/ans/codec.hpp"
#include "reference_cpu/block_io.hpp"
#include "reference_cpu/energy.hpp"
#include "reference_cpu/published/coders.hpp"
#include "reference_cpu/published/quantizer.hpp"

namespace undula::reference {
namespace {

bool measure_energies(const Field& field, uint32_t first, std::span<Energy> energies, void* /*workspace*/) {
  for (Energy& energy : energies) energy = block_energy(field, first++);
  return true;
}

constexpr BlockKernels ans_kernels = {
    .energy = measure_energies,
    .error = [](const Field& field, const Coding& coding, uint32_t block,
                void*) { return std::optional(ans_error(field, coding, block)); },
    .cost = [](const Field& field, const Coding& coding, uint32_t block,
               void*) { return std::optional(ans_cost(field, coding, block)); },
    .encode = [](const Field& field, const Coding& coding, uint32_t block, uint32_t* body,
                 void*) { return std::optional(encode_ans(field, coding, block, body)); },
    .decode =
        [](const Field& window, Codec, const Quantization& quantization, uint32_t block,
           std::span<const uint32_t> body, void*) {
          decode_ans(window, quantization, block, body);
          return true;
        }};

std::optional<CodedBlock> encode_published(const Field& field, const Coding& coding, uint32_t block,
                                           uint32_t* body, void* workspace) {
  const Codec codec = coding.settings.codec;
  Levels& levels = *static_cast<Levels*>(workspace);
  if (!quantize_block(field, row_of(codec).parts.basis, coding.quantization.step, block, levels))
    return CodedBlock{raw_entry, 0};
  return encode_levels(codec, BlockShape(field.grid, block).slice_count(), levels, body, field.grid.rank);
}

bool decode_published(const Field& window, Codec codec, const Quantization& quantization, uint32_t block,
                      std::span<const uint32_t> body, void* workspace) {
  Levels& levels = *static_cast<Levels*>(workspace);
  decode_levels(codec, BlockShape(window.grid, block).slice_count(), body, levels, window.grid.rank);
  reconstruct_block(window, row_of(codec).parts.basis, quantization.step, block, levels);
  return true;
}

constexpr BlockKernels published_kernels = {.energy = measure_energies,
                                            .error = nullptr,
                                            .cost = nullptr,
                                            .encode = encode_published,
                                            .decode = decode_published};

}  // namespace

const BlockKernels& kernels(Family family) { return family == Family::ans ? ans_kernels : published_kernels; }

}  // namespace undula::reference
