// Compares a lapped block's samples with what they decode to. Twin: reference_cpu/lapped/codec.cpp.
//
// Reads    the samples of a batch, and the working values that they decode to
// Writes   each block's outlier lists into its staged body, or its squared error in a trial for an SNR
// Threads  a workgroup takes one block at a time, with one thread per column
// LDS      the block's mask of missing samples, and partial sums
//
// Without a bound, the lists hold only missing samples. A pass that writes bodies then returns at once if the
// slice stage met none.
#include "core/lapped/choices.hpp"
#include "gpu/ans/outliers_encode.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/lapped/stages.hpp"

namespace undula::gpu {
namespace {

template <class Sample>
struct CompareSamples {
  static constexpr int threads = block_lines;
  using Shared = OutliersShared;

  Source source;
  Field decoded;
  GroupedLevels groups;
  uint32_t* bodies;

  UNDULA_DEVICE static bool has_missing(const ColumnView<Sample>& column) {
    bool found = false;
    load_column<false, 64>(column, Sample(0),
                           [&](int, Sample sample) { found = found || !is_finite(sample); });
    return barrier_any(found);
  }

  UNDULA_DEVICE void list_outliers(Shared& shared, uint32_t local, const ColumnView<Sample>& column,
                                   const Scaling<Sample>& scaling, bool may_have_missing,
                                   const ColumnView<float>& values) const {
    const double bound = source.control->coding.quantization.bound;
    const GroupedBlock block = groups.blocks[local];
    if (barrier_any(block.words == raw_block)) return;
    OutlierWriter<Sample, ColumnView<float>> outliers(shared, column, scaling, 0, bound, values);
    if (may_have_missing && has_missing(column)) outliers.find_missing();
    if (bound > 0) outliers.find_corrections();
    ans::BlockHeader header = ans::header_of(block.header);
    const uint32_t words =
        outliers.append(bodies + size_t(local) * max_coded_words, 1, lapped::word_limit, header);
    if (thread_index() == 0)
      groups.blocks[local] = {ans::word_of(header), words < lapped::word_limit ? words : raw_block};
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (source.gate().is_closed()) return;
    const bool may_have_missing = (source.control->lapped_flags & lapped::met_missing) != 0;
    const bool is_decoded = !source.writes_bodies() || source.coding.quantization.bound > 0;
    if (!is_decoded && !may_have_missing) return;
    const auto scaling = Scaling<Sample>::of(source.control->coding.quantization.step);
    UNDULA_KEEP_LOOP
    for (uint32_t local = workgroup_index(); local < source.count; local += workgroup_count()) {
      const Place place = place_of(source.field.grid, source.block(local));
      const auto values =
          is_decoded ? view_column<float>(decoded, place, major_index(), minor_index()) : ColumnView<float>{};
      const auto column = view_column<Sample>(source.field, place, major_index(), minor_index());
      if (source.writes_bodies()) {
        list_outliers(shared, local, column, scaling, may_have_missing, values);
      } else {
        const double error = workgroup_sum(shared.reduce, column_error(column, scaling, Sample(0), values));
        if (thread_index() == 0) source.measures[source.first + local] = error;
      }
    }
  }
};

}  // namespace

void compare_samples(const Launcher& launcher, const Machine& machine, const Source& source,
                     const Field& decoded, const GroupedLevels& groups, uint32_t* bodies) {
  run_for_type<CompareSamples>(launcher, source.writes_bodies() ? "lists" : "trial", source.field.type,
                               min(source.count, machine.compute_units), source, decoded, groups, bodies);
}

}  // namespace undula::gpu
