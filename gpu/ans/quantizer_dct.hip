// Load, DCT and quantizer of `ans`, for finite binary32 samples. Twin: reference_cpu/ans/quantizer.cpp.
//
// Reads    the samples of one batch of blocks, once
// Writes   each block's contexts and levels in scratch, and in a trial its error
// Threads  one persistent workgroup per compute unit, one thread per line of a block
// LDS      a slab of the block, the schedule of blocks, and the token sums
//
// This kernel sets the speed of encoding, so it has no code for rare blocks. One that is constant, has a
// missing sample or is not representable is deferred to quantizer_general.hip.
#include "gpu/ans/quantizer_patches.hpp"
#include "gpu/block_load.hpp"

namespace undula::gpu {
namespace {

enum class Work {
  by_patches,  // the fastest way, which needs cubes and the whole block in LDS
  by_lines,
  by_lines_with_error,  // for a trial of the search
};

template <Work What, class Lds>
struct QuantizeDct {
  static constexpr int threads = block_lines;
  struct Shared {
    LoadShared<Lds> load;
    std::conditional_t<What == Work::by_patches, PatchShared, QuantizerShared> quantizer;
  };
  using Blocks = BlockIterator<SourceBlocks>;
  using Reader = ColumnReader<float, Lds>;

  Source source;
  GroupedLevels groups;
  const Matrices* matrices;
  bool prefetches;

  // What follows from the step.
  struct Step {
    Quantization quantization;
    Scaling<float> scaling;
    ans::Quantizer quantizer;
    float skip_energy;

    UNDULA_DEVICE static Step of(const Coding& coding) {
      const auto scaling = Scaling<float>::of(coding.quantization.step);
      const auto quantizer = ans::Quantizer::of(coding.settings, scaling.to_steps, 0);
      return {coding.quantization, scaling, quantizer,
              skip_energy_for(1 - quantizer.rounding, scaling.to_steps, false)};
    }
  };

  UNDULA_DEVICE void report(uint32_t local, bool taken) const {
    if (thread_index() == 0) groups.blocks[local] = {.header = 0, .words = taken ? 1 : deferred_block};
  }

  UNDULA_DEVICE void quantize_by_patches(Shared& shared, const Blocks& blocks, Reader& reader,
                                         const Step& step, const LineTransform& transform,
                                         const ThreadView<float>& view) const {
    const uint32_t local = blocks.local();
    const PatchQuantizer patches = {shared.load.slab, shared.quantizer, transform,
                                    view.lengths,     step.quantizer,   step.skip_energy};
    Line column;
    const bool column_varies = reader.read(view.column, column);
    forward_columns(shared.load.slab, transform, view.lengths.y, column);
    const bool varies = barrier_any(column_varies);
    const bool taken = !barrier_any(!patches.transform_rows()) && varies;
    report(local, taken);
    if (taken) patches.finish(groups, local);
  }

  UNDULA_DEVICE void write_line(Shared& shared, uint32_t local, PlaneState plane, const Step& step,
                                const Line& line) const {
    const LineContexts contexts = line_contexts(shared.quantizer.contexts);
    if constexpr (What == Work::by_lines_with_error) {
      const auto dequantize = ans::Dequantizer::of(step.quantization, step.scaling.step, {});
      const float own =
          write_and_measure(contexts, step.quantizer, dequantize, line, line_levels(groups, local));
      const float error = workgroup_sum(shared.quantizer.reduce, own);
      if (thread_index() == 0)
        source.measures[source.first + local] = ans::in_samples(error, step.scaling.up);
    } else if (plane == PlaneState::significant) {
      write_levels(contexts, step.quantizer, line, line_levels(groups, local), [](int, int32_t) {});
    } else {
      // A skipped plane still shares its groups with three others.
      UNDULA_UNROLL
      for (int i = 0; i < side / 4; ++i) {
        if (contexts.is_significant(i)) line_levels(groups, local)[16 * i] = {};
      }
    }
  }

  UNDULA_DEVICE void quantize_by_lines(Shared& shared, const Blocks& blocks, Reader& reader, const Step& step,
                                       const LineTransform& transform, const ThreadView<float>& view) const {
    // The error includes the coefficients that quantize to zero, so a trial skips no plane.
    const float skip_energy = What == Work::by_lines_with_error ? 0 : step.skip_energy;
    Line line;
    const auto [plane, varies] = reader.transform(view, transform, skip_energy, line);
    const uint32_t local = blocks.local();
    if (view.lengths.partial)
      shared.quantizer.cells[major_index()][minor_index()] = uint8_t(view.lengths.cells);
    const bool line_fits = plane == PlaneState::significant
                               ? add_tokens(shared.quantizer, step.quantizer, line)
                               : plane == PlaneState::all_zero;
    const bool fits = !barrier_any(!line_fits);
    choose_contexts(shared.quantizer, step.quantizer, view.lengths.partial,
                    groups.contexts + local * ans::group_count);
    const bool taken = barrier_any(varies) && fits;
    if (taken) write_line(shared, local, plane, step, line);
    report(local, taken);
  }

  template <bool Whole>
  UNDULA_DEVICE void quantize(Shared& shared, const Blocks& blocks, Reader& reader, const Step& step) const {
    const LineTransform transform = {.rank = What == Work::by_patches ? 3 : source.field.grid.rank,
                                     .basis = Basis::dct,
                                     .has_short_lines = !Whole,
                                     .matrices = matrices};
    if constexpr (What == Work::by_patches) {
      quantize_by_patches(shared, blocks, reader, step, transform, blocks.template view<float, Whole>());
    } else {
      quantize_by_lines(shared, blocks, reader, step, transform, blocks.template view<float, Whole>());
    }
  }

  UNDULA_DEVICE void defer_all_blocks() const {
    const uint32_t stride = workgroup_count() * threads;
    for (uint32_t local = workgroup_index() * threads + thread_index(); local < source.count; local += stride)
      groups.blocks[local] = {.header = 0, .words = deferred_block};
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (source.gate().is_closed_to_quantizer()) return;
    const Coding coding = source.current_coding();
    if (coding.lossless) return defer_all_blocks();
    const Step step = Step::of(coding);
    shared.quantizer.start();
    Blocks blocks(shared.load.schedule, source.field, source.count, SourceBlocks{source});
    Reader reader(shared.load, blocks, step.scaling, prefetches);
    while (blocks.advance()) {
      // Whole blocks get their own copy of the code, without the tests and the registers that edges need.
      if (wave_any(blocks.is_whole())) {
        quantize<true>(shared, blocks, reader, step);
      } else {
        quantize<false>(shared, blocks, reader, step);
      }
    }
  }
};

template <class, class Lds>
using ByLines = QuantizeDct<Work::by_lines, Lds>;
template <class, class Lds>
using ByLinesWithError = QuantizeDct<Work::by_lines_with_error, Lds>;

}  // namespace

void quantize_dct(const Launcher& launcher, const Machine& machine, const Source& source,
                  const GroupedLevels& groups, const Matrices* matrices) {
  if (source.measure == Measure::error)
    return run_forward<ByLinesWithError, float>(launcher, "trial", machine, source, groups, matrices);
  const bool prefetching = prefetches(machine, source.field);
  if (source.field.grid.rank < 3 || !machine.has_large_lds())
    return run_on_slabs<ByLines, float>(launcher, "transform", machine, source.count, source, groups,
                                        matrices, prefetching);
  const uint32_t workgroups = min(source.count, machine.compute_units);
  if constexpr (builds_sm_90_kernels) {
    if (stages_slices(machine, source, prefetching)) {
      return run(launcher, "transform", "patches, and most of the next block in LDS",
                 QuantizeDct<Work::by_patches, Sm90Lds>{source, groups, matrices, prefetching}, workgroups);
    }
  }
  run(launcher, "transform", "patches, whole block in LDS",
      QuantizeDct<Work::by_patches, LargeLds>{source, groups, matrices, prefetching}, workgroups);
}

}  // namespace undula::gpu
