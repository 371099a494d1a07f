// From an `ans` block's levels to its samples, before any list applies.
#include "gpu/ans/quantizer.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

template <class Sample, int Planes>
struct ReconstructGroups {
  static constexpr int threads = block_lines;
  struct Shared {
    Slab<Planes> slab;
    Route route;
  };

  Target target;
  const uint32_t* coded;
  GroupedLevels groups;
  const ShortDct* short_dct;

  // Read a block ahead.
  struct Summary {
    uint32_t slot;
    GroupedBlock block;
    LineClasses classes;
  };

  UNDULA_DEVICE Summary summary_of(uint32_t slot) const {
    return {slot, groups.blocks[slot], line_classes(groups.classes + slot * ans::group_count)};
  }

  // All loads are issued before the first is waited for.
  UNDULA_DEVICE static void fetch_line(const Quad<int32_t>* levels, LineClasses classes,
                                       const Dequantizer& dequantize, Line& line) {
    Quad<int32_t> quads[side / 4] = {};
    UNDULA_UNROLL
    for (int i = 0; i < side / 4; ++i) {
      if (classes.is_live(i)) quads[i] = load_constant(levels + 16 * i);
    }
    UNDULA_UNROLL
    for (int i = 0; i < side / 4; ++i) {
      const bool any_live = wave_any(classes.is_live(i));
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) line[4 * i + r] = bits_as<float>(quads[i].at[r]);  // 0 in either type
      if (!any_live) continue;
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) line[4 * i + r] = dequantize(quads[i].at[r]);
    }
  }

  UNDULA_DEVICE void prefetch_levels(const Summary& summary) const {
    const int i = minor_index() % 4 * 2 + major_index() % 2;
    if (summary.block.words == skipped_block || !summary.classes.is_live(i)) return;
    const int cell = (first_group() + i) * group_size + (major_index() & 2) * 16;
    prefetch(groups.levels + size_t(summary.slot) * block_samples + cell);
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const uint32_t count = target.control->coded_count;
    if (group_index() >= count) return;
    const Quantization quantization = target.control->coding.quantization;
    const auto scaling = Scaling<Sample>::of(quantization.step);
    PlaneMemory memory;
    Summary summary = summary_of(coded[group_index()]);
    for (Tour tour(shared.route, target.window, count, TargetStops{target.batch.first, coded});
         tour.advance();) {
      const uint32_t next_slot = tour.next_slot();
      if (summary.block.words == skipped_block) {
        summary = summary_of(next_slot);
        continue;
      }
      const uint32_t slot = summary.slot;
      const Head head = head_of(summary.block.head);
      const Basis basis = {target.window.grid.rank, head.wavelet != 0, short_dct};
      const auto site = tour.template site<Sample>();
      const auto dequantize = Dequantizer::of(quantization, scaling.step, head);
      const LineClasses classes = summary.classes;
      const auto fetch = [&](Line& line) {
        fetch_line(line_levels(groups, slot), classes, dequantize, line);
      };
      summary = summary_of(next_slot);
      Line column;
      inverse_block(shared.slab, memory, basis, site.lengths, wave_any(classes.bytes != 0), fetch, column);
      prefetch_levels(summary);
      const Sample offset =
          head.has_offset != 0
              ? read_sample<Sample>(target.batch.stream + target.batch.bodies[slot].start + 1)
              : 0;
      store_values(site.column, scaling, offset, column);
    }
  }
};

}  // namespace

void reconstruct_groups(const Launcher& launcher, const Machine& machine, const Target& target,
                        const uint32_t* coded, const GroupedLevels& groups) {
  run_transform<ReconstructGroups>(launcher, "transform", machine, target.window.type, target.batch.count,
                                   target, coded, groups, machine.short_dct);
}

}  // namespace undula::gpu
