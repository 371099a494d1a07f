// Packs a batch's bodies into the stream. Twin: cpu_pipeline/encode.cpp.
//
// Reads    the staged bodies and raw blocks, and their offsets from the scan
// Writes   the records with their checksums, in the caller's stream
// Threads  every wave takes an equal share of the output, and looks up the records that it crosses
// LDS      none
//
// Sizes of blocks differ a thousandfold, so a wave per block would leave most of the GPU idle.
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
  uint32_t record_cost;
  bool per_wave;

  UNDULA_DEVICE static uint32_t lanes() { return min(wave_width(), Threads); }

  // Work is counted in words: those of the records, and `record_cost` more for each.
  UNDULA_DEVICE uint32_t work_before(uint32_t local) const {
    return load_constant(packing.offsets + local) + record_cost * local;
  }

  // Finds the last block whose work starts at or before the word, by a binary search in every thread.
  UNDULA_DEVICE uint32_t search_alone(uint32_t word) const {
    uint32_t local = 0;
    for (uint32_t stride = 1U << (bit_length(batch.count) - 1); stride > 0; stride /= 2) {
      if (local + stride < batch.count && work_before(local + stride) <= word) local += stride;
    }
    return local;
  }

  // Finds the same block with 32 probes at a time, so the first stride is a power of 32.
  UNDULA_DEVICE uint32_t search_together(uint32_t word) const {
    uint32_t local = 0;
    for (uint32_t stride = 1U << (bit_length(batch.count) - 1) / 5 * 5; stride > 0; stride /= 32) {
      const uint32_t probe = local + lane_index() * stride;
      const bool before = lane_index() < 32 && probe < batch.count && work_before(probe) <= word;
      local += (count_ones(ballot(before)) - 1) * stride;
    }
    return wave_uniform(local);
  }

  // Copies words `first` to `last` of a body, and returns the sum of their checksum terms.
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

  // Several waves may share a record. Each adds its terms and its number of words in one atomic operation,
  // and the one that completes the record writes the checksum.
  UNDULA_DEVICE void add_terms(uint32_t local, uint32_t* record, uint32_t terms, uint32_t covered,
                               uint32_t words) const {
    if (lane_index() != 0) return;
    const uint64_t piece = uint64_t(terms) << 32 | covered;
    const uint64_t sum = covered == words ? piece : atomic_add(packing.sums + local, piece) + piece;
    if (uint32_t(sum) == words) *record = record_seed(batch.first + local) + uint32_t(sum >> 32);
  }

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    if (packing.control->batch_words == 0) return;
    const uint32_t total = packing.control->batch_words + record_cost * batch.count;
    uint32_t* records = packing.stream + packing.control->batch_start;
    const uint32_t waves = Threads / lanes();
    const uint32_t share = divide_up(total, workgroup_count() * waves * 128) * 128;
    const uint32_t begin = (workgroup_index() * waves + wave_index()) * share;
    if (begin >= total) return;
    const uint32_t end = min(begin + share, total);
    for (uint32_t local = per_wave ? search_together(begin) : search_alone(begin); work_before(local) < end;
         ++local) {
      const uint32_t body_work = work_before(local) + record_cost + 1;
      const uint32_t first = max(begin, body_work);
      const uint32_t last = min(end, work_before(local + 1));
      const uint32_t* body = batch.sizes[local].entry == raw_entry
                                 ? packing.raw + size_t(local) * raw_stride
                                 : batch.bodies + size_t(local) * max_coded_words;
      if (first >= last) continue;
      uint32_t* record = records + load_constant(packing.offsets + local);
      const uint32_t terms = copy_piece(body, record, first - body_work, last - body_work);
      add_terms(local, record, terms, last - first, work_before(local + 1) - body_work);
    }
  }
};

}  // namespace

void pack_records(const Launcher& launcher, const Machine& machine, SampleType type, const EncodeBatch& batch,
                  const Packing& packing) {
  const uint32_t threads =
      min(machine.config.pack_threads_per_unit * machine.compute_units, 256 * batch.count);
  run_copy<PackRecords>(launcher, "pack", machine.tuning, threads,
                        uint32_t(block_samples * sample_bytes(type) / 4), batch, packing,
                        machine.config.pack_words_per_record, machine.tuning.copy_lookup == 1);
}

}  // namespace undula::gpu
