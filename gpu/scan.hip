// Scan of a batch's sizes. Twin: cpu_pipeline/encode.cpp.
//
// Reads    the size of each block's body
// Writes   each record's offset, the batch's part of the index, and after the last batch the outcome
// Threads  the first workgroup scans, with one thread per block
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
    const auto size_of = [&](uint32_t local) {
      return local < batch.count ? batch.sizes[local] : StagedSize{};
    };
    auto* index = reinterpret_cast<uint16_t*>(packing.stream + packing.index_word()) + batch.first;
    uint32_t total = 0;
    uint32_t payload = 0;
    bool any_raw = false;
    StagedSize next = size_of(thread_index());
    UNDULA_KEEP_LOOP
    for (uint32_t local = thread_index(); local - thread_index() < batch.count; local += threads) {
      const StagedSize size = next;
      next = size_of(local + threads);
      const uint32_t length =
          record_words(batch.grid, source.field.type, batch.first + local, uint16_t(size.entry));
      const Scanned scanned = workgroup_exclusive_sum(shared, length);
      payload += size.entry == raw_entry ? 4 * (length - 1) : size.payload_bytes;
      any_raw = any_raw || size.entry == raw_entry;
      if (local < batch.count) {
        packing.offsets[local] = total + scanned.before;
        packing.sums[local] = 0;
        if (packing.preamble_words(batch.grid) <= packing.capacity) index[local] = uint16_t(size.entry);
      }
      total += scanned.total;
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
