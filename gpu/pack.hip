// Copies the bodies into the stream and adds up their checksums. Every wave takes an equal run of the output,
// however the sizes of the blocks differ, and looks up the records that it crosses.
#include "gpu/dispatch.hpp"

namespace undula::gpu {
namespace {

template <int Threads>
struct PackRecords {
  static constexpr int threads = Threads;
  using Shared = NoShared;

  uint32_t raw_stride;  // in words
  EncodeBatch batch;
  Packing packing;
  bool per_wave;

  UNDULA_DEVICE static uint32_t lanes() { return lesser(wave_width(), Threads); }

  // Work is shared out in words, with this many for each record besides its own.
  static constexpr uint32_t record_cost = 64;

  UNDULA_DEVICE uint32_t work_before(uint32_t slot) const {
    return load_constant(packing.offsets + slot) + record_cost * slot;
  }

  // The last slot whose work starts at or before the word, by a binary search in every thread.
  UNDULA_DEVICE uint32_t search_alone(uint32_t word) const {
    uint32_t slot = 0;
    for (uint32_t stride = 1U << (bit_length(batch.count) - 1); stride > 0; stride /= 2) {
      if (slot + stride < batch.count && work_before(slot + stride) <= word) slot += stride;
    }
    return slot;
  }

  // The same, with 32 probes at a time.
  UNDULA_DEVICE uint32_t search_together(uint32_t word) const {
    uint32_t slot = 0;
    for (uint32_t stride = 1U << (bit_length(batch.count) - 1) / 5 * 5; stride > 0; stride /= 32) {
      const uint32_t probe = slot + lane_index() * stride;
      const bool before = lane_index() < 32 && probe < batch.count && work_before(probe) <= word;
      slot += (count_ones(ballot(before)) - 1) * stride;
    }
    return wave_uniform(slot);
  }

  // Words `first` to `last` of a body. Gives the sum of their checksum terms.
  UNDULA_DEVICE static uint32_t copy_piece(const uint32_t* body, uint32_t* record, uint32_t first,
                                           uint32_t last) {
    constexpr int at_once = 4;
    uint32_t checksum = 0;
    for (uint32_t start = first + lane_index(); start < last; start += at_once * lanes()) {
      uint32_t words[at_once];
      UNDULA_UNROLL
      for (int k = 0; k < at_once; ++k)
        words[k] = start + k * lanes() < last ? load_streaming(body + start + k * lanes()) : 0;
      UNDULA_UNROLL
      for (int k = 0; k < at_once; ++k) {
        const uint32_t i = start + k * lanes();
        if (i >= last) continue;
        store_streaming(record + 1 + i, words[k]);
        checksum += checksum_term(words[k], i);
      }
    }
    return wave_sum(checksum);
  }

  // The wave whose piece completes a record writes its checksum.
  UNDULA_DEVICE void add_terms(uint32_t slot, uint32_t* record, uint32_t terms, uint32_t covered,
                               uint32_t words) const {
    if (lane_index() != 0) return;
    const uint64_t piece = uint64_t(terms) << 32 | covered;
    const uint64_t sum = covered == words ? piece : atomic_add(packing.sums + slot, piece) + piece;
    if (uint32_t(sum) == words) *record = record_seed(batch.first + slot) + uint32_t(sum >> 32);
  }

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    if (packing.control->batch_words == 0) return;
    const uint32_t total = packing.control->batch_words + record_cost * batch.count;
    uint32_t* records = packing.stream + packing.control->batch_start;
    const uint32_t waves = Threads / lanes();
    const uint32_t share = divide_up(total, group_count() * waves * 128) * 128;
    const uint32_t begin = (group_index() * waves + wave_index()) * share;
    if (begin >= total) return;
    const uint32_t end = lesser(begin + share, total);
    for (uint32_t slot = per_wave ? search_together(begin) : search_alone(begin); work_before(slot) < end;
         ++slot) {
      const uint32_t body_work = work_before(slot) + record_cost + 1;
      const uint32_t first = greater(begin, body_work);
      const uint32_t last = lesser(end, work_before(slot + 1));
      const uint32_t* body = batch.sizes[slot].entry == raw_entry
                                 ? packing.raw + size_t(slot) * raw_stride
                                 : batch.bodies + size_t(slot) * max_coded_words;
      if (first >= last) continue;
      uint32_t* record = records + load_constant(packing.offsets + slot);
      const uint32_t terms = copy_piece(body, record, first - body_work, last - body_work);
      add_terms(slot, record, terms, last - first, work_before(slot + 1) - body_work);
    }
  }
};

}  // namespace

void pack_records(const Launcher& launcher, const Machine& machine, SampleType type, const EncodeBatch& batch,
                  const Packing& packing) {
  const uint32_t threads = lesser(2048 * machine.compute_units, 256 * batch.count);
  run_copy<PackRecords>(launcher, "pack", machine.tuning, threads,
                        uint32_t(block_samples * sample_bytes(type) / 4), batch, packing,
                        machine.tuning.copy_lookup == 1);
}

}  // namespace undula::gpu
