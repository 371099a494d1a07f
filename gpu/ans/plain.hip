// The `ans` quantizer for the common case: finite binary32 samples under the DCT, without a bound.
#include "gpu/ans/quantizer.hpp"
#include "gpu/load.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

template <bool Measures, int Planes>
struct QuantizePlain {
  static constexpr int threads = block_lines;
  struct Shared {
    LoadShared<Planes> load;
    GroupsShared groups;
  };

  Source source;
  GroupedLevels groups;
  const Matrices* matrices;
  bool prefetches;

  UNDULA_DEVICE void finish_line(Shared& shared, uint32_t slot, Plane plane, const Coding& coding,
                                 const PlainStep& step, const Line& line) const {
    const LineClasses classes = line_classes(shared.groups.classes);
    if constexpr (Measures) {
      const auto dequantize = Dequantizer::of(coding.quantization, step.scaling.step, {});
      const float error = group_sum(shared.groups.fold, write_and_measure(classes, step.quantizer, dequantize,
                                                                          line, line_levels(groups, slot)));
      if (thread_index() == 0) source.errors[source.first + slot] = in_samples(error, step.scaling.up);
    } else if (plane == Plane::live) {
      write_levels(classes, step.quantizer, line, line_levels(groups, slot), [](int, int32_t) {});
    } else {
      UNDULA_UNROLL
      for (int i = 0; i < side / 4; ++i) {
        if (classes.is_live(i)) line_levels(groups, slot)[16 * i] = {};
      }
    }
  }

  // False if the block is for the general kernel.
  template <bool Whole>
  UNDULA_DEVICE bool quantize_lines(Shared& shared, const Tour<SourceStops>& tour,
                                    ColumnReader<float, Planes>& reader, const Coding& coding,
                                    const PlainStep& step) const {
    const Method method = {source.field.grid.rank, Basis::dct, Whole ? nullptr : matrices};
    const auto site = tour.site<float, Whole>();
    Line line;
    // Measuring needs the coefficients of silent planes too.
    const auto [plane, varies] = reader.transform(site, method, Measures ? 0 : step.silence, line);
    const uint32_t slot = tour.slot();
    if (site.lengths.ragged) shared.groups.cells[major_index()][minor_index()] = uint8_t(site.lengths.cells);
    const bool fits =
        plane == Plane::live ? add_tokens(shared.groups, step.quantizer, line) : plane == Plane::silent;
    const bool ordinary = !barrier_any(!fits);
    choose_classes(shared.groups, step.quantizer, site.lengths.ragged,
                   groups.classes + slot * ans::group_count);
    const bool taken = barrier_any(varies) && ordinary;
    if (taken) finish_line(shared, slot, plane, coding, step, line);
    return taken;
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (!takes_batch(source, groups)) return;
    const Coding coding = coding_of(source);
    const PlainStep step = PlainStep::of(coding);
    shared.groups.start();
    Tour tour(shared.load.route, source.field, source.count, SourceStops{source});
    ColumnReader reader(shared.load, tour, step.scaling, prefetches);
    while (tour.advance()) {
      // Whole blocks get a copy of the code to themselves, without the tests and registers that edges need.
      const bool taken = wave_any(tour.is_whole())
                             ? quantize_lines<true>(shared, tour, reader, coding, step)
                             : quantize_lines<false>(shared, tour, reader, coding, step);
      if (thread_index() == 0) groups.blocks[tour.slot()] = {0, taken ? 1 : deferred_block};
    }
  }
};

template <class, int Planes>
using QuantizeOnly = QuantizePlain<false, Planes>;
template <class, int Planes>
using QuantizeAndMeasure = QuantizePlain<true, Planes>;

}  // namespace

void quantize_plain(const Launcher& launcher, const Machine& machine, const Source& source,
                    const GroupedLevels& groups) {
  if (source.search != nullptr)
    return run_forward<QuantizeAndMeasure, float>(launcher, "trial", machine, source, groups,
                                                  machine.matrices);
  if (source.field.grid.rank == 3 && machine.tuning.slab_planes == side)
    return quantize_cubes(launcher, machine, source, groups);
  run_on_slabs<QuantizeOnly, float>(launcher, "transform", machine, source.count, source, groups,
                                    machine.matrices, prefetches(machine, source.field));
}

}  // namespace undula::gpu
