// Outlier lists of decoded `ans` blocks. Twin: reference_cpu/ans/outliers.cpp.
//
// Reads    the lists in the records of one batch, and the samples that they correct
// Writes   the listed samples, in the caller's window
// Threads  one workgroup per block; a thread takes the entries of one byte of a list's high bits
// LDS      the block's mask of missing samples, and a prefix sum
//
// It returns at once if no block so far has a list.
#include "core/packed/ans_body.hpp"
#include "gpu/ans/stages.hpp"
#include "gpu/block_io.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/prefix_sum.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

template <class Sample>
struct ApplyOutliers {
  static constexpr int threads = 256;
  static constexpr int min_workgroups = 6;
  static constexpr uint32_t sample_words = sizeof(Sample) / 4;
  struct Shared {
    ScanShared<threads> scan;
    uint32_t masks[block_lines];
  };

  Target target;

  // Whether entry i, which has set this one of the high bits, lies past the entry before it. Two entries have
  // the same high part only if their bits are neighbours.
  UNDULA_DEVICE static bool rises(const ListLayout& layout, const uint32_t* words, uint32_t bit, uint32_t i) {
    if (i == 0 || read_bits(words + layout.high_start, bit - 1, 1) == 0) return true;
    return read_bits(words, layout.entry_bit(i - 1), layout.low_bits) <
           read_bits(words, layout.entry_bit(i), layout.low_bits);
  }

  // Calls visit(position, the first bit of its payload).
  template <class Visit>
  UNDULA_DEVICE void for_each_entry(Shared& shared, const ListLayout& layout, const uint32_t* words,
                                    Visit visit) const {
    const uint32_t high_bits = 32 * (layout.low_start - layout.high_start);
    const bool must_rise = target.control->coding.lapped;
    uint32_t seen = 0;
    bool valid = true;
    for (uint32_t start = 0; start < high_bits; start += 8 * threads) {
      const uint32_t first = start + 8 * thread_index();
      uint32_t ones = first < high_bits ? read_bits(words + layout.high_start, first, 8) : 0;
      const Scanned scanned = workgroup_exclusive_sum(shared.scan, count_ones(ones));
      for (uint32_t i = seen + scanned.before; ones != 0 && valid; ones &= ones - 1, ++i) {
        const uint32_t high = (first + lowest_one(ones) - i) << layout.low_bits;
        valid = i < layout.count && high < block_samples &&
                (!must_rise || rises(layout, words, first + lowest_one(ones), i));
        if (valid)
          visit(high | read_bits(words, layout.entry_bit(i), layout.low_bits),
                layout.entry_bit(i) + layout.low_bits);
      }
      seen += scanned.total;
    }
    if (!valid || seen != layout.count) atomic_max(target.batch.fault, malformed_block);
  }

  // Takes the running sum modulo 2 of 32 words, which undoes the differences along one axis.
  UNDULA_DEVICE static void add_up(uint32_t* masks, int stride) {
    uint32_t sum = 0;
    UNDULA_KEEP_LOOP
    for (int i = 0; i < side; ++i) masks[i * stride] = sum ^= masks[i * stride];
  }

  UNDULA_DEVICE void apply_mask(Shared& shared, Place place, const ListLayout& layout,
                                const uint32_t* words) const {
    for (int i = thread_index(); i < block_lines; i += threads) shared.masks[i] = 0;
    barrier();
    for_each_entry(shared, layout, words, [&](uint32_t position, uint32_t) {
      atomic_or(&shared.masks[position / side], 1U << position % side);
    });
    barrier();
    if (thread_index() < side) add_up(shared.masks + thread_index(), side);
    barrier();
    if (thread_index() < side) add_up(shared.masks + side * thread_index(), 1);
    barrier();
    const auto missing_value = read_sample<Sample>(words + 1);
    for (int i = thread_index(); i < block_lines; i += threads) {
      const auto column = view_column<Sample>(target.window, place, i / side, i % side);
      const uint32_t missing = running_parity(shared.masks[i]);
      for (int y = column.first; y < column.last; ++y) {
        if ((missing >> y & 1) != 0) column[y] = missing_value;
      }
    }
  }

  UNDULA_DEVICE void change_samples(Shared& shared, Place place, int list, const ListLayout& layout,
                                    const uint32_t* words) const {
    const Sample unit = correction_unit<Sample>(target.control->coding.quantization.bound);
    for_each_entry(shared, layout, words, [&](uint32_t position, uint32_t bit) {
      const auto column =
          view_column<Sample>(target.window, place, int(position / block_lines), int(position / side % side));
      const int y = int(position % side);
      if (!column.holds(y)) return;
      column[y] = list == verbatim_samples
                      ? read_sample<Sample>(words, bit)
                      : corrected(column[y], read_bits(words, bit, layout.payload_bits), unit);
    });
  }

  // The entropy decoder sets the flag, and an inverse transform runs between that and this kernel.
  UNDULA_DEVICE bool is_idle() const { return target.control->has_outliers == 0; }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (is_idle()) return;
    for (uint32_t i = workgroup_index(); i < target.control->coded_count; i += workgroup_count()) {
      const uint32_t local = target.sorted.coded[i];
      const StoredBody stored = target.batch.bodies[local];
      const uint32_t* body = target.batch.stream + stored.start;
      const BlockHeader header = header_of(body[0]);
      // The entropy decoder has already reported a body whose parts do not fit.
      if (header.lists == 0 ||
          !find_parts(body, stored.words, sample_words, target.control->coding.lapped).valid)
        continue;
      const Place place = place_of(target.window.grid, target.batch.first + local);
      const uint32_t* words = body + lists_start(header, sample_words);
      UNDULA_KEEP_LOOP
      for (int list = 0; list < list_count; ++list) {
        if ((header.lists >> list & 1) == 0) continue;
        const ListLayout layout = ListLayout::read(list, words[0], sample_words);
        if (list == mask_corners) {
          apply_mask(shared, place, layout, words);
        } else {
          change_samples(shared, place, list, layout, words);
        }
        barrier();
        words += layout.words;
      }
    }
  }
};

}  // namespace

void apply_outliers(const Launcher& launcher, const Machine& machine, const Target& target) {
  const uint32_t workgroups =
      min(target.batch.count, machine.config.outlier_workgroups_per_unit * machine.compute_units);
  run_for_type<ApplyOutliers>(launcher, "lists", target.window.type, workgroups, target);
}

}  // namespace undula::gpu
