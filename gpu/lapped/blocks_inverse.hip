// Dequantizer and block stage of the lapped decoder.
// Twins: reference_cpu/ans/quantizer.cpp and reference_cpu/lapped/blocks.cpp.
//
// Reads    each block's header, contexts and levels, in scratch
// Writes   the masks of the block's spectra, and the patches that have a significant group; they stay folded
//          along z
// Threads  a workgroup takes one block at a time, with one team per bundle of lines (blocks.hpp)
// LDS      the lines of a short layer
#include "core/lapped/choices.hpp"
#include "gpu/ans/quantizer.hpp"
#include "gpu/lapped/blocks.hpp"
#include "gpu/lapped/lines.hpp"

namespace undula::gpu {
namespace {

template <bool Flat>
struct InverseBlocks {
  static constexpr int threads = block_stage_threads(Flat);
  using Shared = std::conditional_t<Flat, NoShared, SpareLines>;

  LappedPass pass;
  Grid grid;
  SampleType type;
  lapped::Span blocks;
  GroupedLevels groups;
  const StoredBody* bodies;

  UNDULA_DEVICE bool has_body(uint32_t local) const { return bodies == nullptr || bodies[local].words != 0; }

  UNDULA_DEVICE const uint8_t* contexts_of(uint32_t local, BundleLine where) const {
    return groups.contexts + local * ans::Grouping{Flat}.count() + where.first_group<Flat>();
  }

  UNDULA_DEVICE void dequantize(uint32_t local, BundleLine where, bool has_levels, Line& line) const {
    const Quantization& quantization = pass.gate.control->coding.quantization;
    const auto header = ans::header_of(groups.blocks[local].header);
    const auto dequantizer =
        ans::Dequantizer::of(quantization, lapped::decoder_step(quantization, type), header);
    const LineContexts contexts = {
        has_levels && where.exists ? *reinterpret_cast<const uint64_t*>(contexts_of(local, where)) : 0};
    dequantize_line<ans::Grouping{Flat}.size() / 4>(where.levels<Flat>(groups, local), contexts, dequantizer,
                                                    line);
  }

  // The 16 groups of a volume's bundle are consecutive. Each lane looks at those of one bundle.
  UNDULA_DEVICE Bundles significant_bundles(uint32_t local) const {
    const auto contexts =
        *reinterpret_cast<const Quad<uint32_t>*>(contexts_of(local, BundleLine::of(team_lane(), 0)));
    return team_ballot((contexts.at[0] | contexts.at[1] | contexts.at[2] | contexts.at[3]) != 0);
  }

  UNDULA_DEVICE void write_volume(SpareLines& spare, uint32_t local) const {
    const Place place = place_of(grid, blocks.first + local);
    const lapped::Spectra& spectra = pass.spectra;
    const SliceStack stack = SliceStack::of(spectra, grid, place);
    const Bundles bundles = has_body(local) ? significant_bundles(local) : 0;
    const uint32_t slices = team_ballot(stack.holds(spectra, team_lane()));
    if (thread_index() < side && stack.holds(spectra, thread_index()))
      spectra.masks[stack.number(thread_index())] = patches_of(bundles);
    for_each_line<threads>(bundles, [&](BundleLine where) {
      Line line;
      dequantize(local, where, true, line);
      transform_tile<Direction::inverse>(line, stack.layer, grid.extent.z, *pass.matrices, spare.own());
      float* values = spectra.values + stack.number(0) * block_lines + spectrum_offset(where.a, where.b);
      const uint32_t written = where.exists ? slices : 0;
      UNDULA_UNROLL
      for (int z = 0; z < side; ++z) {
        if ((written >> z & 1) != 0) values[z * block_lines] = line[z];
      }
    });
  }

  UNDULA_DEVICE void write_flat(uint32_t local) const {
    const Place place = place_of(grid, blocks.first + local);
    const bool has_levels = has_body(local);
    for_each_line<threads>(all_bundles, [&](BundleLine where) {
      Line line;
      dequantize(local, where, has_levels, line);
      row_of_flat_block(pass.spectra, grid, place, where).store(line, 0);
    });
  }

  UNDULA_DEVICE bool is_idle() const { return pass.gate.is_known_closed(); }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (pass.gate.is_closed_to_quantizer()) return;
    if constexpr (Flat) {
      UNDULA_KEEP_LOOP
      for (uint32_t local = workgroup_index(); local < blocks.size(); local += workgroup_count())
        write_flat(local);
    } else {
      write_volume(shared, workgroup_index());
    }
  }
};

}  // namespace

void inverse_blocks(const Launcher& launcher, const Machine& machine, const LappedPass& pass,
                    const Field& field, lapped::Span blocks, const GroupedLevels& groups,
                    const StoredBody* bodies) {
  const Grid& grid = field.grid;
  if (grid.rank == 3)
    return run(launcher, "blocks", "volume",
               InverseBlocks<false>{pass, grid, field.type, blocks, groups, bodies}, blocks.size());
  // Flat blocks all take the same time, so they are shared out evenly. Fewer workgroups also leave sooner
  // when idle.
  run(launcher, "blocks", "flat", InverseBlocks<true>{pass, grid, field.type, blocks, groups, bodies},
      min(blocks.size(), 2 * machine.compute_units));
}

}  // namespace undula::gpu
