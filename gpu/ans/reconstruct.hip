// From an `ans` block's levels to its samples, before any list applies.
#include "gpu/ans/quantizer.hpp"
#include "gpu/store.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

template <class Sample, int Planes>
struct ReconstructGroups {
  static constexpr int threads = block_lines;
  // What the coder left of a block. The last waves, whose planes are seldom live, fetch it a block ahead.
  struct Summary {
    alignas(8) uint32_t classes[ans::group_count / 4];
    uint32_t head;
  };

  struct Shared {
    StoreShared<Planes> store;
    Summary summaries[2];
    // Here and not in registers, of which a line and its transform leave few.
    Quantization quantization;
    Scaling<Sample> scaling;
  };

  Target target;
  const uint32_t* coded;
  GroupedLevels groups;
  const Matrices* matrices;

  UNDULA_DEVICE void fetch_summary(uint32_t slot, Summary& summary) const {
    const int i = thread_index() - (threads - ans::group_count / 4);
    if (i == -1) summary.head = groups.blocks[slot].head;
    if (i < 0) return;
    const uint32_t classes = summary.classes[i] =
        reinterpret_cast<const uint32_t*>(groups.classes + slot * ans::group_count)[i];
    const int32_t* levels = groups.levels + size_t(slot) * block_samples + 4 * group_size * i;
    UNDULA_UNROLL
    for (int half = 0; half < 8; ++half) {
      if ((classes >> half / 2 * 8 & 0xFF) != 0) prefetch(levels + half * group_size / 2);
    }
  }

  UNDULA_DEVICE static LineClasses classes_in(const Summary& summary) {
    return line_classes(reinterpret_cast<const uint8_t*>(summary.classes));
  }

  // Between two blocks a slab of all planes is free, so a line's levels wait in its plane. They are asked for
  // before the stores of the block before, or they would queue behind them.
  UNDULA_DEVICE static Quad<int32_t>* staged_levels(Shared& shared) {
    return reinterpret_cast<Quad<int32_t>*>(&shared.store.slab.planes[major_index()]) + minor_index();
  }

  UNDULA_DEVICE void stage_levels(Shared& shared, uint32_t slot, const Summary& summary) const {
    const LineClasses classes = classes_in(summary);
    if (Planes < side || !wave_any(classes.bytes != 0)) return;
    const Quad<int32_t>* levels = pinned(line_levels(groups, slot));
    Quad<int32_t>* staged = staged_levels(shared);
    UNDULA_UNROLL
    for (int i = 0; i < side / 4; ++i) {
      if (classes.is_live(i)) start_copy(staged + side * i, levels + 16 * i);
    }
  }

  UNDULA_DEVICE Sample offset_of(uint32_t slot, Head head) const {
    return head.has_offset != 0
               ? read_sample<Sample>(target.batch.stream + target.batch.bodies[slot].start + 1)
               : 0;
  }

  // `Common`: a full block under the DCT.
  template <bool Common>
  UNDULA_DEVICE void reconstruct(Shared& shared, const Tour<TargetStops>& tour,
                                 ColumnWriter<Sample, Planes>& writer) const {
    const int current = tour.parity();
    const Summary& summary = shared.summaries[current];
    if (tour.has_next()) fetch_summary(tour.next_slot(), shared.summaries[current ^ 1]);
    // A malformed block has no live group and no offset, and the call has failed anyway.
    const Head head = head_of(summary.head);
    const int rank = target.window.grid.rank;
    const Method method =
        Common ? Method{rank, Basis::dct, nullptr} : Method{rank, basis_of(head.kind), matrices};
    const LineClasses classes = classes_in(summary);
    const auto fetch = [&](Line& line) {
      const auto dequantize = Dequantizer::of(shared.quantization, shared.scaling.step, head);
      if (Planes < side) return fetch_line(line_levels(groups, tour.slot()), classes, dequantize, line);
      finish_copies();
      fetch_line<side>(staged_levels(shared), classes, dequantize, line);
      wave_sync();
    };
    Line column;
    inverse_block(shared.store.slab, &shared.store.memory, method,
                  Common ? LineLengths{} : tour.template site<Sample>().lengths, wave_any(classes.bytes != 0),
                  fetch, column);
    if (wave_any(tour.has_next())) stage_levels(shared, tour.next_slot(), shared.summaries[current ^ 1]);
    writer.write(tour, true, offset_of(tour.slot(), head), column);
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const uint32_t count = target.control->coded_count;
    Tour tour(shared.store.route, target.window, count, TargetStops{target.batch.first, coded},
              run_shift<Planes>(count));
    if (!tour.advance()) return;
    if (thread_index() == 0) {
      shared.quantization = target.control->coding.quantization;
      shared.scaling = Scaling<Sample>::of(shared.quantization.step);
    }
    ColumnWriter writer(shared.store, shared.scaling);
    shared.store.memory.forget();
    fetch_summary(tour.slot(), shared.summaries[0]);
    barrier();
    stage_levels(shared, tour.slot(), shared.summaries[0]);
    const auto is_common = [&] {
      return wave_any(tour.is_full_block() && head_of(shared.summaries[tour.parity()].head).kind == dct_kind);
    };
    // The common case has a loop of its own, which keeps it clear of the registers that the others spill.
    do {
      while (is_common()) {
        reconstruct<true>(shared, tour, writer);
        if (!tour.advance()) return;
      }
      reconstruct<false>(shared, tour, writer);
    } while (tour.advance());
  }
};

}  // namespace

void reconstruct_groups(const Launcher& launcher, const Machine& machine, const Target& target,
                        const uint32_t* coded, const GroupedLevels& groups) {
  run_inverse<ReconstructGroups>(launcher, machine, target, coded, groups, machine.matrices);
}

}  // namespace undula::gpu
