// Scan of a batch's sizes. Twin: cpu_pipeline/encode.cpp.
//
// Reads    the size of each block's body
// Writes   each record's offset, the batch's part of the index, and after the last batch the outcome
// Threads  the first workgroup scans, with four neighbouring blocks for each thread
// LDS      the wave totals of a prefix sum
//
// A launch costs more than the scan does, so two short tasks share it. After the last batch, the first
// workgroup writes the header (header.hpp). The other workgroups stage the raw blocks (uncoded_blocks.hpp).
#include "core/lapped/choices.hpp"
#include "gpu/header.hpp"
#include "gpu/uncoded_blocks.hpp"

namespace undula::gpu {
namespace {

template <class Sample>
struct ScanSizes {
  static constexpr int threads = block_lines;
  using Shared = ScanShared<threads>;

  Source source;
  EncodeBatch batch;
  Packing packing;

  // Advances `words` and `payload_bytes`, which count the stream up to this batch, past it. Returns
  // whether this thread met a raw block.
  UNDULA_DEVICE bool place_records(Shared& shared, uint64_t& words, uint64_t& payload_bytes) const {
    const uint32_t first = blocks_per_thread * thread_index();
    StagedSize sizes[blocks_per_thread];
    UNDULA_UNROLL
    for (uint32_t k = 0; k < blocks_per_thread; ++k)
      sizes[k] = first + k < batch.count ? batch.sizes[first + k] : StagedSize{};
    uint32_t ends[blocks_per_thread + 1] =
        {};  // of the records, in words from the start of this thread's first
    uint32_t payload = 0;
    bool any_raw = false;
    UNDULA_UNROLL
    for (uint32_t k = 0; k < blocks_per_thread; ++k) {
      const uint32_t length =
          record_words(batch.grid, source.field.type, batch.first + first + k, uint16_t(sizes[k].entry));
      ends[k + 1] = ends[k] + length;
      payload += sizes[k].entry == raw_entry ? 4 * (length - 1) : sizes[k].payload_bytes;
      any_raw = any_raw || sizes[k].entry == raw_entry;
    }
    const auto [before, total] = workgroup_exclusive_sum(shared, ends[blocks_per_thread]);
    auto* index = reinterpret_cast<uint16_t*>(packing.stream + packing.index_word()) + batch.first;
    const bool has_index = packing.preamble_words(batch.grid) <= packing.capacity;
    UNDULA_UNROLL
    for (uint32_t k = 0; k < blocks_per_thread; ++k) {
      if (first + k >= batch.count) break;
      packing.offsets[first + k] = before + ends[k];
      packing.sums[first + k] = 0;
      if (has_index) index[first + k] = uint16_t(sizes[k].entry);
    }
    const bool fits = words + total <= packing.capacity;
    payload_bytes += workgroup_exclusive_sum(shared, payload).total;
    if (thread_index() == 0) {
      packing.offsets[batch.count] = total;
      packing.control->batch_start = words;
      packing.control->batch_words = fits ? total : 0;
      packing.control->words = words + total;
      packing.control->payload_bytes = payload_bytes;
    }
    words += total;
    return any_raw;
  }

  // This closes the gate of all later lapped kernels. The block transforms then write the stream from its
  // start.
  UNDULA_DEVICE void give_up_lapping() const {
    if (thread_index() != 0) return;
    Control& control = *packing.control;
    control.coding = lapped::fallback(control.coding, source.field.type);
    control.batch_words = control.already_quantized = 0;
  }

  UNDULA_DEVICE void scan(Shared& shared) const {
    uint64_t words = batch.first == 0 ? packing.preamble_words(batch.grid) : packing.control->words;
    uint64_t payload_bytes = batch.first == 0 ? 0 : packing.control->payload_bytes;
    const bool any_raw = place_records(shared, words, payload_bytes);
    if (source.coding.lapped && barrier_any(any_raw || words > packing.longest_lapped))
      return give_up_lapping();
    if (batch.first + batch.count < batch.grid.blocks) return;
    if (words <= packing.capacity)
      write_preamble(shared, packing, batch.grid, source.current_coding(), payload_bytes);
    if (thread_index() == 0)
      *packing.outcome = {4 * words, words <= packing.capacity ? no_fault : short_buffer, 0};
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (source.gate().is_closed()) {
      if (thread_index() == 0) packing.control->batch_words = 0;
      return;
    }
    if (workgroup_index() == 0) return scan(shared);
    stage_raw_blocks<Sample>(source.field, batch, packing.raw, workgroup_index() - 1, workgroup_count() - 1);
  }
};

}  // namespace

void scan_sizes(const Launcher& launcher, const Machine& machine, const Source& source,
                const EncodeBatch& batch, const Packing& packing) {
  const uint32_t may_be_raw = source.coding.lapped ? 0 : batch.count;
  const uint32_t workgroups = 1 + min(may_be_raw, max(machine.compute_units - 1, 1U));
  run_for_type<ScanSizes>(launcher, "scan", source.field.type, workgroups, source, batch, packing);
}

}  // namespace undula::gpu
