#include "cpu_pipeline/kernels.hpp"

#include "fast_cpu/kernels.hpp"
#include "reference_cpu/kernels.hpp"
#include "reference_cpu/published/coders.hpp"

namespace undula::cpu {
namespace {

const fast::Target& fastest() { return fast::targets().front(); }

Levels& levels_in(void* workspace) {
  return *reinterpret_cast<Levels*>(static_cast<std::byte*>(workspace) + fast::levels_offset);
}

int slices_of(const Grid& grid, uint32_t block) { return slice_count(grid, place_of(grid, block)); }

std::optional<CodedBlock> encode_with_oracle_coder(const Field& field, const Coding& coding, uint32_t block,
                                                   uint32_t* body, void* workspace) {
  Levels& levels = levels_in(workspace);
  if (!fastest().quantize(field, coding.quantization.step, block, levels, workspace)) return {};
  return reference::encode_levels(coding.settings.codec, slices_of(field.grid, block), levels, body,
                                  field.grid.rank);
}

bool decode_with_oracle_coder(const Field& window, Codec codec, const Quantization& quantization,
                              uint32_t block, std::span<const uint32_t> body, void* workspace) {
  Levels& levels = levels_in(workspace);
  reference::decode_levels(codec, slices_of(window.grid, block), body, levels, window.grid.rank);
  fastest().reconstruct(window, quantization.step, block, levels, workspace);
  return true;
}

// Returns null for a codec of which no stage has a SIMD version.
const BlockKernels* simd_kernels(const CodecRow& row) {
  if (row.family != Family::published || fast::has_coder(row.parts)) return &fastest().kernels(row.family);
  if (!fast::has_transform(row.parts.basis)) return nullptr;
  // Most of the time goes into the transform, so a coder gains much from the SIMD one even as it is.
  static const BlockKernels mixed = {.energy = fastest().published.energy,
                                     .error = nullptr,
                                     .cost = nullptr,
                                     .encode = encode_with_oracle_coder,
                                     .decode = decode_with_oracle_coder};
  return &mixed;
}

}  // namespace

Kernels::Kernels(Codec codec, bool simd) : oracle_(&reference::kernels(row_of(codec).family)) {
  if (simd && !fast::targets().empty()) simd_ = simd_kernels(row_of(codec));
}

const lapped::Kernels& lapped_kernels(bool simd) {
  return simd && !fast::targets().empty() ? fastest().lapped : reference::lapped_kernels();
}

}  // namespace undula::cpu
