// Block stage and quantizer of the lapped encoder.
// Twins: reference_cpu/lapped/blocks.cpp and reference_cpu/ans/quantizer.cpp.
//
// Reads    the patches that are present in a block's spectra, and in those of the 16 slices on each side
// Writes   the block's header, contexts and levels in scratch, and its measure
// Threads  one workgroup per block, one team per bundle of lines (blocks.hpp)
// LDS      the block's contexts, partial sums, and the lines of a short layer
#include "core/lapped/choices.hpp"
#include "gpu/ans/quantizer.hpp"
#include "gpu/lapped/blocks.hpp"
#include "gpu/lapped/lines.hpp"
#include "gpu/prefix_sum.hpp"

namespace undula::gpu {
namespace {

// Gives a thread the coefficients of its line in a volume's block.
class VolumeReader {
 public:
  UNDULA_DEVICE VolumeReader(const LappedPass& pass, const Grid& grid, Place place)
      : pass_(pass),
        depth_(grid.extent.z),
        stack_(SliceStack::of(pass.spectra, grid, place)),
        at_first_face_(bundles_in_slice(team_lane() - max_overlap)),
        at_second_face_(bundles_in_slice(team_lane() + max_overlap)) {}

  UNDULA_DEVICE Bundles present() const { return wave_or(at_first_face_ | at_second_face_); }

  UNDULA_DEVICE void read(SpareLines& spare, BundleLine where, Line& line) const {
    const float* values =
        pass_.spectra.values + stack_.number(0) * block_lines + spectrum_offset(where.a, where.b);
    // Taking one face at a time saves 16 registers. With all 64 loads at once, the compiler waits for them
    // one by one.
    Line earlier = {};
    UNDULA_KEEP_LOOP
    for (int face = 0; face < 2; ++face) {
      Line run;
      load_run(values + (side * face - max_overlap) * block_lines,
               face == 0 ? at_first_face_ : at_second_face_, where, run);
      fold_face<Direction::forward>(run, overlap_before(stack_.layer + face, depth_));
      gather(line, [&](int i) { return run[i]; });
      join_halves(earlier, line);
      gather(earlier, [&](int i) { return run[i]; });
    }
    transform_tile<Direction::forward>(line, stack_.layer, depth_, *pass_.matrices, spare.own());
  }

 private:
  UNDULA_DEVICE Bundles bundles_in_slice(int z) const {
    return stack_.holds(pass_.spectra, z) ? bundles_of(load_constant(pass_.spectra.masks + stack_.number(z)))
                                          : 0;
  }

  // Each lane of the team knows the bundles of one of the run's 32 slices.
  UNDULA_DEVICE static void load_run(const float* values, Bundles in_own_slice, BundleLine where,
                                     Line& line) {
    const uint32_t slices = team_ballot(where.exists && (in_own_slice >> where.bundle & 1) != 0);
    gather(line, [&](int z) { return (slices >> z & 1) != 0 ? load_constant(values + z * block_lines) : 0; });
  }

  const LappedPass& pass_;
  int64_t depth_;
  SliceStack stack_;
  Bundles at_first_face_, at_second_face_;
};

// The same for a flat block, whose spectra need no further transform.
struct FlatReader {
  const LappedPass& pass;
  const Grid& grid;
  Place place;

  UNDULA_DEVICE static Bundles present() { return all_bundles; }
  UNDULA_DEVICE void read(NoShared& /*spare*/, BundleLine where, Line& line) const {
    row_of_flat_block(pass.spectra, grid, place, where).load(line);
  }
};

template <bool Flat>
struct ForwardBlocks {
  static constexpr int threads = block_stage_threads(Flat);
  static constexpr int min_workgroups = Flat ? 1 : 5;
  static constexpr int group_count = ans::Grouping{Flat}.count();
  static constexpr int error_parts = block_lines / 8;
  struct Shared {
    alignas(16) uint8_t contexts[group_count];
    float errors[error_parts];  // each sums eight lines, in the order of `tree_sum`
    ScanShared<threads> scan;
    std::conditional_t<Flat, NoShared, SpareLines> spare;
  };
  using Reader = std::conditional_t<Flat, FlatReader, VolumeReader>;

  LappedPass pass;
  Source source;
  BlockResult result;
  GroupedLevels groups;

  // What a block's lines are quantized with.
  struct Quantizers {
    ans::Quantizer forward;
    ans::Dequantizer inverse;
  };

  UNDULA_DEVICE bool sums_squares() const {
    return result == BlockResult::levels_and_error || result == BlockResult::levels_and_energy;
  }

  // Sums the cost of the coefficients if that is wanted, and otherwise counts those that reach a step.
  UNDULA_DEVICE uint32_t sum_over_coefficients(Shared& shared, const Reader& reader, float to_steps) const {
    uint32_t sum = 0;
    for_each_line<threads>(reader.present(), [&](BundleLine where) {
      Line line;
      reader.read(shared.spare, where, line);
      UNDULA_UNROLL
      for (const float coefficient : line)
        sum += result == BlockResult::cost ? ans::coefficient_cost(coefficient, to_steps)
                                           : uint32_t(ans::reaches_step(coefficient, to_steps));
    });
    return workgroup_exclusive_sum(shared.scan, sum).total;
  }

  UNDULA_DEVICE int cells_of(Place place, BundleLine where) const {
    const Grid& grid = source.field.grid;
    const int row_length = slice_of(grid, place, Flat ? where.b : 0).row_length(where.a);
    return Flat ? row_length : where.b < row_length ? slice_count(grid, place) : 0;
  }

  // Adds up a number over the lines that cross one group.
  UNDULA_DEVICE static uint32_t sum_over_group(uint32_t value) {
    if (!Flat) {
      value += shuffle_xor(value, 1);
      value += shuffle_xor(value, 2);
    }
    value += shuffle_xor(value, 8);
    return value + shuffle_xor(value, 16);
  }

  // Returns the context of the group that has these four cells of the line. `cells` of them are not absent.
  UNDULA_DEVICE static int context_of(const ans::Quantizer& quantizer, const float* coefficients, int cells) {
    const uint32_t sums = sum_over_group(sum_of_four_tokens(quantizer, coefficients) | uint32_t(cells) << 16);
    return quantizer.context_of(sums & 0xFFFF, sums >> 16);
  }

  // Writes the contexts and the levels of a bundle's groups. For `levels_and_error`, it also replaces each
  // coefficient with its quantization error. Returns false if a coefficient is not representable.
  UNDULA_DEVICE bool quantize(Shared& shared, const Quantizers& quantizers, BundleLine where, int cells,
                              Line& line) const {
    Quad<int32_t>* levels = where.levels<Flat>(groups, workgroup_index());
    bool fits = true;
    UNDULA_UNROLL
    for (int i = 0; i < side / 4; ++i) {
      float* four = &line[4 * i];
      const float largest = quantizers.forward.steps(largest_of_four(four));
      if (!wave_any(largest >= 1)) continue;
      fits = fits && !wave_any(!representable(largest));
      if (!fits) continue;
      const int context = context_of(quantizers.forward, four, clamp(cells - 4 * i, 0, 4));
      if (context == 0) continue;
      shared.contexts[where.first_group<Flat>() + i] = uint8_t(context);
      const Quad<int32_t> quad = four_levels(quantizers.forward, context, four);
      levels[i * ans::Grouping{Flat}.size() / 4] = quad;
      if (result != BlockResult::levels_and_error) continue;
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) four[r] -= quantizers.inverse(quad.at[r]);
    }
    return fits;
  }

  UNDULA_DEVICE static void note_squares(Shared& shared, BundleLine where, const Line& line) {
    float sum = 0;
    UNDULA_UNROLL
    for (const float value : line) sum = ans::add_error(sum, value, 0);
    UNDULA_UNROLL
    for (int mask = 1; mask < 8; mask *= 2) sum += shuffle_xor(sum, mask);
    if (where.exists && where.b % 8 == 0) shared.errors[(side * where.a + where.b) / 8] = sum;
  }

  // Each team adds up all partial sums, so every thread gets the result.
  UNDULA_DEVICE static float total_of_squares(const Shared& shared) {
    const float* four = &shared.errors[4 * team_lane()];
    return reduce_32((four[0] + four[1]) + (four[2] + four[3]), [](float a, float b) { return a + b; });
  }

  UNDULA_DEVICE void report(double measure) const {
    if (thread_index() == 0) source.measures[source.first + workgroup_index()] = measure;
  }

  UNDULA_DEVICE void finish(Shared& shared, ans::BlockHeader header, bool fits, double up) const {
    const uint32_t local = workgroup_index();
    auto* contexts = reinterpret_cast<Quad<uint32_t>*>(groups.contexts + local * group_count);
    if (thread_index() < group_count / 16)
      contexts[thread_index()] = reinterpret_cast<Quad<uint32_t>*>(shared.contexts)[thread_index()];
    if (sums_squares()) {
      const double squares = ans::in_samples(total_of_squares(shared), up);
      report(fits || result == BlockResult::levels_and_energy ? squares
                                                              : lapped::measure_if_given_up(Measure::error));
    }
    if (thread_index() != 0) return;
    groups.blocks[local] = {ans::word_of(header), fits ? 1 : raw_block};
    if (!fits && result == BlockResult::levels_to_decode)
      atomic_or(&source.control->lapped_flags, not_representable);
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (pass.gate.is_closed_to_quantizer()) return;
    const Grid& grid = source.field.grid;
    const uint32_t block = source.block(workgroup_index());
    const Place place = place_of(grid, block);
    const Reader reader = {pass, grid, place};
    const Coding& coding = source.control->coding;
    const auto units = lapped::Units::of(coding, source.field.type);
    ans::BlockHeader header = {};
    header.kind = ans::lapped_kind;
    if (result == BlockResult::cost || coding.quantization.bound > 0) {
      const uint32_t sum = sum_over_coefficients(shared, reader, units.to_steps);
      if (result == BlockResult::cost) return report(sum);
      header.multiplier_code = ans::multiplier_code_for(sum, samples_in_block(grid, block));
    }
    if (thread_index() < group_count / 16)
      reinterpret_cast<Quad<uint32_t>*>(shared.contexts)[thread_index()] = {};
    if (thread_index() < error_parts) shared.errors[thread_index()] = 0;
    barrier();

    const Quantizers quantizers = {
        ans::Quantizer::of(coding.settings, units.to_steps, header.multiplier_code),
        ans::Dequantizer::of(coding.quantization, units.step, header)};
    const bool too_large = (source.control->lapped_flags & lapped::met_too_large) != 0;
    bool fits = !too_large;
    for_each_line<threads>(too_large ? 0 : reader.present(), [&](BundleLine where) {
      Line line;
      reader.read(shared.spare, where, line);
      fits = quantize(shared, quantizers, where, cells_of(place, where), line) && fits;
      if (sums_squares()) note_squares(shared, where, line);
    });
    finish(shared, header, !barrier_any(!fits), units.up);
  }
};

}  // namespace

void forward_blocks(const Launcher& launcher, const LappedPass& pass, const Source& source,
                    BlockResult result, const GroupedLevels& groups) {
  const char* name = source.writes_bodies() ? "blocks" : "trial";
  if (source.field.grid.rank == 3)
    return run(launcher, name, "volume", ForwardBlocks<false>{pass, source, result, groups}, source.count);
  run(launcher, name, "flat", ForwardBlocks<true>{pass, source, result, groups}, source.count);
}

}  // namespace undula::gpu
