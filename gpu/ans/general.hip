// The `ans` quantizer for every case: any transform, offsets, gaps, constant blocks, and decoding in the
// encoder for a bound or a measured error. It reads a block several times, all but once from the cache.
#include "core/sums.hpp"
#include "gpu/ans/lists.hpp"
#include "gpu/ans/quantizer.hpp"
#include "gpu/ans/survey.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

template <class Term>
UNDULA_DEVICE uint32_t sum_over_block(ScanShared<block_lines>& shared, const Line& line, Term term) {
  uint32_t sum = 0;
  UNDULA_UNROLL
  for (int r = 0; r < side; ++r) sum += term(line[r]);
  return group_exclusive_sum(shared, sum).total;
}

template <class Sample, int Planes>
struct QuantizeGeneral {
  static constexpr int threads = block_lines;
  struct Shared {
    Slab<Planes> slab;
    GroupsShared groups;
    ListsShared lists;
    SurveyShared<Sample> survey;
    Route route;
    // Here and not in registers, of which a line and its transform leave few.
    alignas(8) unsigned char coding[sizeof(Coding)];
    Scaling<Sample> scaling;
  };

  Source source;
  GroupedLevels groups;
  uint32_t* bodies;
  const Matrices* matrices;
  bool only_deferred, prefetches;

  // The block that the group is working on. `Common`: it is known to be whole, and to have no gaps.
  template <bool Common>
  struct Work {
    uint32_t slot, samples;
    const Tour<SourceStops>& tour;  // for the site, which is cheaper to find again than to keep
    const Coding& coding;
    const Scaling<Sample>& scaling;
    bool has_gaps;
    Head head = {};
    Sample offset = 0;

    UNDULA_DEVICE Site<Sample> site() const { return tour.template site<Sample, Common>(); }
  };

  template <bool Common>
  UNDULA_DEVICE Method method_of(const Work<Common>& work) const {
    return {source.field.grid.rank, basis_of(work.head.kind), Common ? nullptr : matrices, work.has_gaps};
  }
  UNDULA_DEVICE uint32_t* body_of(const auto& work) const {
    return bodies + size_t(work.slot) * max_coded_words;
  }
  UNDULA_DEVICE static uint32_t limit_of(const auto& work) {
    return word_limit(work.samples * sizeof(Sample) / 4);
  }

  UNDULA_DEVICE void transform(Shared& shared, const auto& work, Line& line) const {
    const Scaling<Sample> scaling = work.scaling;
    const Method method = method_of(work);
    const bool needs_all =
        work.has_gaps || source.coding.settings.transform == Transform::best || measures(true);
    const float least = 1 - Quantizer::of(work.coding.settings, 1, 0).rounding;
    const Site<Sample> site = work.site();
    Line column;
    load_column<false, sizeof(Sample) == 4 ? 128 : 64>(site.column, work.offset, [&](int y, Sample sample) {
      const float value = scaling.load(sample - work.offset);
      column[y] = is_finite(sample) ? value : __builtin_nanf("");
    });
    shared.groups.cells[major_index()][minor_index()] = uint8_t(site.lengths.cells);
    const float silence =
        needs_all ? -1 : silence_under(least, scaling.to_steps, method.basis == Basis::wavelet);
    const Plane plane = forward_block(shared.slab, method, site.lengths, silence, column, line);
    if (plane != Plane::live) clear(line);
    if (plane == Plane::not_finite) line[0] = __FLT_MAX__;  // its energy overflowed: not representable
    if (work.has_gaps) gather(line, [&](int r) { return __builtin_isnan(line[r]) ? 0 : line[r]; });
  }

  // The winner of a contest is transformed again, unless it came last.
  UNDULA_DEVICE void choose_transform(Shared& shared, auto& work, Line& line) const {
    const Transform wanted = source.coding.settings.transform;
    Contest contest = {work.samples};
    if (wanted != Transform::best) contest = {work.samples, constant_kind, kind_for(wanted)};
    UNDULA_KEEP_LOOP
    while (true) {
      work.head.kind = contest.is_over() ? contest.best : contest.next;
      transform(shared, work, line);
      if (contest.is_over()) return;
      const uint32_t cost = sum_over_block(shared.lists.scan, line, [&](float coefficient) {
        return coefficient_cost(coefficient, work.scaling.to_steps);
      });
      if (contest.record(wave_uniform(cost)) && contest.is_over()) return;
    }
  }

  // False if the block is not representable.
  UNDULA_DEVICE bool quantize(Shared& shared, auto& work, const Line& line) const {
    if (source.coding.quantization.bound > 0) {
      const auto reaches = [&](float coefficient) {
        return reaches_step(coefficient, work.scaling.to_steps) ? 1U : 0U;
      };
      work.head.stretch = stretch_for(sum_over_block(shared.lists.scan, line, reaches), work.samples);
    }
    const auto quantizer = Quantizer::of(work.coding.settings, work.scaling.to_steps, work.head.stretch);

    const bool fits = !barrier_any(!add_tokens(shared.groups, quantizer, line));
    choose_classes(shared.groups, quantizer, work.samples < block_samples,
                   groups.classes + work.slot * ans::group_count);
    barrier();
    if (!fits) return false;
    const LineClasses classes = line_classes(shared.groups.classes);
    if (measures(true)) {
      const float error =
          write_and_measure(classes, quantizer, dequantizer_of(work), line, line_levels(groups, work.slot));
      report_error(work, in_samples(group_sum(shared.groups.fold, error), work.scaling.up));
    } else {
      write_levels(classes, quantizer, line, line_levels(groups, work.slot), [](int, int32_t) {});
    }
    return true;
  }

  UNDULA_DEVICE void report_error(const auto& work, double error) const {
    if (thread_index() == 0 && source.search != nullptr) source.errors[source.first + work.slot] = error;
  }

  UNDULA_DEVICE static Dequantizer dequantizer_of(const auto& work) {
    return Dequantizer::of(work.coding.quantization, work.scaling.step, work.head);
  }

  UNDULA_DEVICE bool measures(bool from_coefficients) const {
    return source.search != nullptr &&
           error_from_coefficients(source.coding.settings, source.field.type) == from_coefficients;
  }

  UNDULA_DEVICE static double column_error(const auto& work, const Line& values) {
    double sum = 0;
    const Scaling<Sample> scaling = work.scaling;
    load_column<true, 32>(work.site().column, Sample(__builtin_nanf("")), [&](int y, Sample sample) {
      const double error = double(sample) - double(scaling.store(values[y], work.offset));
      sum = add_square(sum, is_finite(sample) ? error : 0);
    });
    return sum;
  }

  // Gives the length of the body before its rANS stream.
  UNDULA_DEVICE uint32_t check_and_list(Shared& shared, auto& work) const {
    const double bound = work.coding.quantization.bound;
    const uint32_t words = lists_start(work.head, sizeof(Sample) / 4);
    if (bound == 0 && !work.has_gaps && !measures(false)) return words;
    Line values;

    const LineClasses classes = line_classes(shared.groups.classes);
    const auto fetch = [&](Line& line) {
      fetch_line(line_levels(groups, work.slot), classes, dequantizer_of(work), line);
    };
    const bool live = wave_any(classes.bytes != 0);
    inverse_block(shared.slab, nullptr, method_of(work), work.site().lengths, live, fetch, values);
    if (measures(false)) report_error(work, group_sum(shared.groups.fold, column_error(work, values)));
    if (bound == 0 && !work.has_gaps) return words;
    ListWriter<Sample> lists(shared.lists, work.site().column, work.scaling, work.offset, bound, values);
    if (work.has_gaps) lists.find_gaps();
    if (bound > 0) lists.find_corrections();
    const uint32_t total = lists.append(body_of(work), words, limit_of(work), work.head);
    return total > words && total >= limit_of(work) ? raw_block : total;
  }

  UNDULA_DEVICE uint32_t constant_block(const Survey<Sample>& survey, auto& work) const {
    work.head.kind = constant_kind;
    if (thread_index() != 0) return 0;
    const Sample sample = survey.first;
    write_sample(body_of(work) + 1, sample);
    return sample_bits(sample) == 0 ? 1 : 1 + sizeof(Sample) / 4;
  }

  // Gives GroupedBlock::words, to thread 0 at least.
  UNDULA_DEVICE uint32_t code_body(Shared& shared, const Survey<Sample>& survey, auto& work) const {
    if (survey.constant) return constant_block(survey, work);
    work.offset = wave_uniform(survey.range.offset(work.coding));
    work.head.has_offset = work.offset != 0;

    if (work.coding.lossless || !survey.range.fits(work.scaling, work.offset)) return raw_block;
    if (thread_index() == 0 && work.head.has_offset != 0) write_sample(body_of(work) + 1, work.offset);
    Line line;
    choose_transform(shared, work, line);
    return quantize(shared, work, line) ? check_and_list(shared, work) : raw_block;
  }

  UNDULA_DEVICE void code_block(Shared& shared, const Survey<Sample>& survey, auto work) const {
    report_error(work, 0);
    const uint32_t words = code_body(shared, survey, work);
    barrier();
    if (thread_index() == 0) groups.blocks[work.slot] = {word_of(work.head), words};
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const auto is_mine = [&](uint32_t slot) {
      return !only_deferred || groups.blocks[slot].words == deferred_block;
    };
    Tour tour(shared.route, source.field, source.count, SourceStops{source});
    if (is_skipped(source) || !tour.any_slot(is_mine)) return;
    auto& coding = *reinterpret_cast<Coding*>(shared.coding);
    if (thread_index() == 0) {
      coding = coding_of(source);
      shared.scaling = Scaling<Sample>::of(coding.quantization.step);
    }
    shared.groups.start();
    while (tour.advance()) {
      const uint32_t slot = wave_uniform(tour.slot());
      if (!is_mine(slot)) continue;
      const auto site = tour.template site<Sample>();
      const uint32_t samples =
          site.lengths.ragged ? samples_in_block(source.field.grid, block_at(source, slot)) : block_samples;
      const auto survey = survey_block(shared.survey, site.column, [&] { tour.prefetch_next(prefetches); });
      const bool has_gaps = wave_any(survey.has_gaps);
      // The common case has a copy of the code to itself, clear of the registers that the others spill.
      if (sizeof(Sample) == 4 && Planes == side && wave_any(tour.is_whole()) && !has_gaps) {
        code_block(shared, survey, Work<true>{slot, block_samples, tour, coding, shared.scaling, false});
      } else {
        code_block(shared, survey,
                   Work<false>{slot, wave_uniform(samples), tour, coding, shared.scaling, has_gaps});
      }
    }
  }
};

}  // namespace

void quantize_general(const Launcher& launcher, const Machine& machine, const Source& source,
                      const GroupedLevels& groups, uint32_t* bodies, bool only_deferred) {
  const char* name = only_deferred ? "deferred" : source.search != nullptr ? "trial" : "transform";
  run_transform<QuantizeGeneral>(launcher, name, machine, source.field.type, source.count, source, groups,
                                 bodies, machine.matrices, only_deferred,
                                 !only_deferred && prefetches(machine, source.field));
}

}  // namespace undula::gpu
