// Every stage of the `ans` encoder before the entropy coder, for any block.
// Twin: reference_cpu/ans/codec.cpp.
//
// Reads    the samples of one batch of blocks, several times, but only once from memory
// Writes   each block's header, contexts and levels in scratch; its offset and outlier lists into its
//          staged body; and its error or its cost, where that is the source's measure
// Threads  one persistent workgroup per compute unit, one thread per line of a block
// LDS      a slab of the block, the schedule of blocks, and what the stages sum up
//
// Under a bound, and in most trials, it also decodes the block in order to compare it with the samples.
#include "gpu/ans/mode_decision.hpp"
#include "gpu/ans/outliers_encode.hpp"
#include "gpu/ans/quantizer.hpp"
#include "gpu/ans/statistics.hpp"
#include "gpu/block_load.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

// In a plain copy, AMD's compiler would pass the padding through scratch.
UNDULA_DEVICE void store_words(uint64_t* to, const Coding& coding) {
  UNDULA_UNROLL
  for (size_t i = 0; i < sizeof(Coding) / 8; ++i) to[i] = reinterpret_cast<const uint64_t*>(&coding)[i];
}

template <class Sample, class Lds>
struct QuantizeGeneral {
  static constexpr int threads = block_lines;
  struct Shared {
    Slab<Lds::planes> slab;
    QuantizerShared quantizer;
    OutliersShared outliers;
    StatisticsShared<Sample> statistics;
    BlockSchedule schedule;
    // These are here and not in registers, of which a line and its transform leave few. The coding is kept as
    // words, because it has default values, and nothing may initialize LDS.
    uint64_t coding[sizeof(Coding) / 8];
    Scaling<Sample> scaling;
  };

  Source source;
  GroupedLevels groups;
  uint32_t* bodies;
  const Matrices* matrices;
  Share share;
  bool prefetches;

  // The block that the workgroup has in work. `Common` says that it is known to be whole, without a missing
  // sample.
  template <bool Common>
  struct Block {
    uint32_t local, samples;
    // It is cheaper to ask the iterator for the view again than to keep the view.
    const BlockIterator<SourceBlocks>& blocks;
    const Coding& coding;
    const Scaling<Sample>& scaling;
    bool has_missing;
    BlockHeader header = {};
    Sample offset = 0;

    UNDULA_DEVICE ThreadView<Sample> view() const { return blocks.template view<Sample, Common>(); }
    UNDULA_DEVICE uint32_t word_limit() const { return ans::word_limit(samples * sizeof(Sample) / 4); }
    UNDULA_DEVICE Dequantizer dequantizer() const {
      return Dequantizer::of(coding.quantization, scaling.step, header);
    }
  };

  template <bool Common>
  UNDULA_DEVICE LineTransform transform_of(const Block<Common>& block) const {
    return {.rank = source.field.grid.rank,
            .basis = basis_of(block.header.kind),
            .has_short_lines = !Common,
            .matrices = matrices,
            .has_missing = block.has_missing};
  }

  UNDULA_DEVICE uint32_t* body_of(const auto& block) const {
    return bodies + size_t(block.local) * max_coded_words;
  }

  UNDULA_DEVICE bool measures_coefficients() const {
    return source.measure == Measure::error && error_from_coefficients(source.coding, source.field.type);
  }
  UNDULA_DEVICE bool measures_samples() const {
    return source.measure == Measure::error && !measures_coefficients();
  }

  UNDULA_DEVICE void report(const auto& block, double measure) const {
    if (thread_index() == 0 && !source.writes_bodies()) source.measures[source.first + block.local] = measure;
  }

  // Loads the block, and gives this thread its line of coefficients under the header's kind.
  UNDULA_DEVICE void transform_block(Shared& shared, const auto& block, Line& line) const {
    const Scaling<Sample> scaling = block.scaling;
    const LineTransform transform = transform_of(block);
    const bool needs_all =
        block.has_missing || source.coding.settings.transform == Transform::best || measures_coefficients();
    const float least_steps = 1 - Quantizer::of(block.coding.settings, 1, 0).rounding;
    const ThreadView<Sample> view = block.view();
    Line column;
    load_column<false, sizeof(Sample) == 4 ? 128 : 64>(view.column, block.offset, [&](int y, Sample sample) {
      const float value = scaling.load(sample - block.offset);
      column[y] = is_finite(sample) ? value : __builtin_nanf("");
    });
    shared.quantizer.cells[major_index()][minor_index()] = uint8_t(view.lengths.cells);
    const float skip_energy =
        needs_all ? skip_nothing
                  : skip_energy_for(least_steps, scaling.to_steps, transform.basis == Basis::wavelet);
    const PlaneState plane = forward_block(shared.slab, transform, view.lengths, skip_energy, column, line);
    clear_unless(plane == PlaneState::significant, line);
    // The plane's energy has overflowed. A coefficient that is not representable stands for that.
    if (plane == PlaneState::not_finite) line[0] = __FLT_MAX__;
    if (block.has_missing) gather(line, [&](int r) { return __builtin_isnan(line[r]) ? 0 : line[r]; });
  }

  // Returns false if the block is not representable.
  UNDULA_DEVICE bool quantize(Shared& shared, auto& block, const Line& line) const {
    if (source.coding.quantization.bound > 0) {
      const auto reaches = [&](float coefficient) {
        return reaches_step(coefficient, block.scaling.to_steps) ? 1U : 0U;
      };
      block.header.multiplier_code =
          multiplier_code_for(sum_over_block(shared.outliers.scan, line, reaches), block.samples);
    }
    const auto quantizer =
        Quantizer::of(block.coding.settings, block.scaling.to_steps, block.header.multiplier_code);
    const bool fits = !barrier_any(!add_tokens(shared.quantizer, quantizer, line));
    choose_contexts(shared.quantizer, quantizer, block.samples < block_samples,
                    groups.contexts + block.local * group_count);
    barrier();
    if (!fits) return false;
    const LineContexts contexts = line_contexts(shared.quantizer.contexts);
    if (measures_coefficients()) {
      const float error =
          write_and_measure(contexts, quantizer, block.dequantizer(), line, line_levels(groups, block.local));
      report(block, in_samples(workgroup_sum(shared.quantizer.reduce, error), block.scaling.up));
    } else {
      write_levels(contexts, quantizer, line, line_levels(groups, block.local), [](int, int32_t) {});
    }
    return true;
  }

  // Gives this thread the working values that its column decodes to.
  UNDULA_DEVICE void reconstruct(Shared& shared, const auto& block, Line& values) const {
    const LineContexts contexts = line_contexts(shared.quantizer.contexts);
    const auto fetch = [&](Line& line) {
      dequantize_line(line_levels(groups, block.local), contexts, block.dequantizer(), line);
    };
    const bool significant = wave_any(contexts.bytes != 0);
    NoZeroPlanes nothing_known;
    inverse_block(shared.slab, nothing_known, transform_of(block), block.view().lengths, significant, fetch,
                  values);
  }

  // Compares the decoded block with its samples, where that is needed. Returns the body's length before its
  // rANS stream.
  UNDULA_DEVICE uint32_t measure_and_list_outliers(Shared& shared, auto& block) const {
    const double bound = block.coding.quantization.bound;
    const uint32_t words = lists_start(block.header, sizeof(Sample) / 4);
    if (bound == 0 && !block.has_missing && !measures_samples()) return words;
    Line values;
    reconstruct(shared, block, values);
    if (measures_samples())
      report(block, workgroup_sum(shared.quantizer.reduce,
                                  column_error(block.view().column, Scaling<Sample>(block.scaling),
                                               block.offset, values)));
    if (bound == 0 && !block.has_missing) return words;
    OutlierWriter<Sample, Line> outliers(shared.outliers, block.view().column, block.scaling, block.offset,
                                         bound, values);
    if (block.has_missing) outliers.find_missing();
    if (bound > 0) outliers.find_corrections();
    const uint32_t total = outliers.append(body_of(block), words, block.word_limit(), block.header);
    return total > words && total >= block.word_limit() ? raw_block : total;
  }

  // A block of zeros keeps its header alone, which the entropy coder takes for an empty block.
  UNDULA_DEVICE uint32_t write_constant(Sample sample, auto& block) const {
    block.header.kind = constant_kind;
    if (thread_index() != 0) return 0;
    write_sample(body_of(block) + 1, sample);
    return sample_bits(sample) == 0 ? 1 : 1 + sizeof(Sample) / 4;
  }

  // Returns `GroupedBlock::words`, at least to thread 0.
  UNDULA_DEVICE uint32_t start_body(Shared& shared, const BlockStatistics<Sample>& statistics,
                                    auto& block) const {
    if (statistics.constant) return write_constant(statistics.first, block);
    block.offset = wave_uniform(statistics.range.offset(block.coding));
    block.header.has_offset = block.offset != 0;
    if (statistics.range.must_be_raw(block.coding) || !statistics.range.fits(block.scaling, block.offset))
      return raw_block;
    if (thread_index() == 0 && block.header.has_offset != 0) write_sample(body_of(block) + 1, block.offset);
    Line line;
    const auto decision = ModeDecision::start(source.coding.settings.transform, block.samples);
    const bool cost_only = source.measure == Measure::cost;
    const uint32_t cost = transform_by_best_kind(shared.outliers.scan, decision, cost_only,
                                                 block.scaling.to_steps, line, [&](Kind kind) {
                                                   block.header.kind = kind;
                                                   transform_block(shared, block, line);
                                                 });
    if (cost_only) {
      report(block, cost);
      return raw_block;  // no coder follows
    }
    return quantize(shared, block, line) ? measure_and_list_outliers(shared, block) : raw_block;
  }

  UNDULA_DEVICE void code_block(Shared& shared, const BlockStatistics<Sample>& statistics, auto block) const {
    report(block, 0);  // this stands for a constant or raw block
    const uint32_t words = start_body(shared, statistics, block);
    barrier();
    if (thread_index() == 0) groups.blocks[block.local] = {word_of(block.header), words};
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const auto is_mine = [&](uint32_t local) {
      return share == Share::all_blocks || groups.blocks[local].words == deferred_block;
    };
    BlockIterator blocks(shared.schedule, source.field, source.count, SourceBlocks{source});
    if (source.gate().is_closed_to_quantizer() || !blocks.any_block(is_mine)) return;
    auto& coding = *reinterpret_cast<Coding*>(shared.coding);
    if (thread_index() == 0) {
      store_words(shared.coding, source.current_coding());
      shared.scaling = Scaling<Sample>::of(coding.quantization.step);
    }
    shared.quantizer.start();
    while (blocks.advance()) {
      const uint32_t local = wave_uniform(blocks.local());
      if (!is_mine(local)) continue;
      const auto view = blocks.template view<Sample>();
      const uint32_t samples =
          view.lengths.partial ? samples_in_block(source.field.grid, source.block(local)) : block_samples;
      const auto statistics =
          block_statistics(shared.statistics, view.column, [&] { blocks.prefetch_next(prefetches); });
      const bool has_missing = wave_any(statistics.has_missing);
      // The common case has its own copy of the code, clear of the registers that the other cases spill.
      if (sizeof(Sample) == 4 && Lds::planes == side && wave_any(blocks.is_whole()) && !has_missing) {
        code_block(shared, statistics,
                   Block<true>{local, block_samples, blocks, coding, shared.scaling, false});
      } else {
        code_block(shared, statistics,
                   Block<false>{local, wave_uniform(samples), blocks, coding, shared.scaling, has_missing});
      }
    }
  }
};

}  // namespace

void quantize_general(const Launcher& launcher, const Machine& machine, const Source& source,
                      const GroupedLevels& groups, const Matrices* matrices, uint32_t* bodies, Share share) {
  const bool all = share == Share::all_blocks;
  const char* name = !all ? "deferred" : !source.writes_bodies() ? "trial" : "transform";
  run_transform<QuantizeGeneral>(launcher, name, machine, source.field.type, source.count, source, groups,
                                 bodies, matrices, share, all && prefetches(machine, source.field));
}

}  // namespace undula::gpu
