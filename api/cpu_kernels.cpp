#include "api/cpu_kernels.hpp"

#include "fast_cpu/kernels.hpp"
#include "reference_cpu/published/coders.hpp"

namespace undula::api {
namespace {

bool borrows_coder(Codec codec) {
  return codec != Codec::ans && codec != Codec::octree && codec != Codec::quadtree;
}

Levels& levels_in(void* workspace) {
  return *reinterpret_cast<Levels*>(static_cast<std::byte*>(workspace) + fast::levels_offset);
}

int slices_of(const Grid& grid, uint32_t block) { return slice_count(grid, place_of(grid, block)); }

std::optional<CodedBlock> encode(const Field& field, const Coding& coding, uint32_t block, uint32_t* body,
                                 void* workspace) {
  const fast::Target& target = fast::targets().front();
  const Codec codec = coding.settings.codec;
  if (!borrows_coder(codec)) return target.kernels.encode(field, coding, block, body, workspace);
  Levels& levels = levels_in(workspace);
  if (!target.quantize(field, coding.quantization.step, block, levels, workspace)) return {};
  return reference::encode_levels(codec, slices_of(field.grid, block), levels, body, field.grid.rank);
}

bool decode(const Field& window, Codec codec, const Quantization& quantization, uint32_t block,
            std::span<const uint32_t> body, void* workspace) {
  const fast::Target& target = fast::targets().front();
  if (!borrows_coder(codec))
    return target.kernels.decode(window, codec, quantization, block, body, workspace);
  Levels& levels = levels_in(workspace);
  reference::decode_levels(codec, slices_of(window.grid, block), body, levels, window.grid.rank);
  target.reconstruct(window, quantization.step, block, levels, workspace);
  return true;
}

}  // namespace

const BlockKernels* cpu_kernels() {
  if (fast::kernels() == nullptr) return nullptr;
  static const BlockKernels table = {fast::kernels()->energy, fast::kernels()->error, encode, decode};
  return &table;
}

}  // namespace undula::api
