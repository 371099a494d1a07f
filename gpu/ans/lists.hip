// Applies the lists of decoded `ans` blocks to the samples in the caller's memory.
#include "core/ans/block.hpp"
#include "gpu/block_io.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/scan.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

template <class Sample>
struct ApplyLists {
  static constexpr int threads = 256;
  static constexpr uint32_t sample_words = sizeof(Sample) / 4;
  struct Shared {
    ScanShared<threads> scan;
    uint32_t masks[block_lines];
  };

  Target target;
  const uint32_t* coded;
  GroupedLevels groups;

  // Calls visit(position, the first bit of its payload). A thread takes a byte of the high bits.
  template <class Visit>
  UNDULA_DEVICE void for_each_entry(Shared& shared, const ListLayout& layout, const uint32_t* words,
                                    Visit visit) const {
    const uint32_t high_bits = 32 * (layout.low_start - layout.high_start);
    uint32_t seen = 0;
    bool sound = true;
    for (uint32_t start = 0; start < high_bits; start += 8 * threads) {
      const uint32_t first = start + 8 * thread_index();
      uint32_t ones = first < high_bits ? read_bits(words + layout.high_start, first, 8) : 0;
      const Scanned scanned = group_exclusive_sum(shared.scan, count_ones(ones));
      for (uint32_t i = seen + scanned.before; ones != 0 && sound; ones &= ones - 1, ++i) {
        const uint32_t high = (first + lowest_one(ones) - i) << layout.low_bits;
        sound = i < layout.count && high < block_samples;
        if (sound)
          visit(high | read_bits(words, layout.entry_bit(i), layout.low_bits),
                layout.entry_bit(i) + layout.low_bits);
      }
      seen += scanned.total;
    }
    if (!sound || seen != layout.count) atomic_max(target.batch.fault, malformed_block);
  }

  UNDULA_DEVICE static void add_up(uint32_t* masks, int stride) {
    for (int i = 1; i < side; ++i) masks[i * stride] ^= masks[(i - 1) * stride];
  }

  UNDULA_DEVICE void fill_gaps(Shared& shared, Place place, const ListLayout& layout,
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
    const auto gap = read_sample<Sample>(words + 1);
    for (int i = thread_index(); i < block_lines; i += threads) {
      const auto column = view_column<Sample>(target.window, place, i / side, i % side);
      const uint32_t gaps = running_parity(shared.masks[i]);
      for (int y = column.first; y < column.last; ++y) {
        if ((gaps >> y & 1) != 0) column[y] = gap;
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
      column[y] = list == patches ? read_sample<Sample>(words, bit)
                                  : corrected(column[y], read_bits(words, bit, layout.payload_bits), unit);
    });
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (target.control->has_lists == 0) return;
    for (uint32_t i = group_index(); i < target.control->coded_count; i += group_count()) {
      const uint32_t slot = coded[i];

      const Head head = head_of(groups.blocks[slot].head);
      const Place place = place_of(target.window.grid, target.batch.first + slot);
      const uint32_t* words =
          target.batch.stream + target.batch.bodies[slot].start + lists_start(head, sample_words);
      UNDULA_KEEP_LOOP
      for (int list = 0; list < list_count; ++list) {
        if ((head.lists >> list & 1) == 0) continue;
        const ListLayout layout = ListLayout::read(list, words[0], sample_words);
        if (list == gap_corners) {
          fill_gaps(shared, place, layout, words);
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

void apply_lists(const Launcher& launcher, const Machine& machine, const Target& target,
                 const uint32_t* coded, const GroupedLevels& groups) {
  const uint32_t blocks = lesser(target.batch.count, 6 * machine.compute_units);
  run_for_type<ApplyLists>(launcher, "lists", target.window.type, blocks, target, coded, groups);
}

}  // namespace undula::gpu
