// The scan of the sizes, the index and the header, by the first group. The others stage the raw blocks, so
// that packing does not need the input.
#include "gpu/scan.hpp"

#include "gpu/block_io.hpp"
#include "gpu/dispatch.hpp"

namespace undula::gpu {
namespace {

template <class Sample>
struct ScanSizes {
  static constexpr int threads = block_lines;
  using Shared = ScanShared<threads>;

  Source source;
  EncodeBatch batch;
  Packing packing;

  UNDULA_DEVICE uint64_t index_word() const { return index_start(packing.lead.axes, packing.metadata_bytes); }
  UNDULA_DEVICE uint64_t head_words() const {
    return records_start(packing.lead.axes, packing.metadata_bytes, batch.grid.blocks);
  }

  UNDULA_DEVICE void place_records(Shared& shared, uint64_t& words, uint64_t& payload_bytes) const {
    const auto size_of = [&](uint32_t slot) { return slot < batch.count ? batch.sizes[slot] : StagedSize{}; };
    auto* index = reinterpret_cast<uint16_t*>(packing.stream + index_word()) + batch.first;
    uint32_t total = 0;
    uint32_t payload = 0;
    StagedSize next = size_of(thread_index());
    UNDULA_KEEP_LOOP
    for (uint32_t slot = thread_index(); slot - thread_index() < batch.count; slot += threads) {
      const StagedSize size = next;
      next = size_of(slot + threads);
      const uint32_t length =
          record_words(batch.grid, source.field.type, batch.first + slot, uint16_t(size.entry));
      const Scanned scanned = group_exclusive_sum(shared, length);
      payload += size.entry == raw_entry ? 4 * (length - 1) : size.payload_bytes;
      if (slot < batch.count) {
        packing.offsets[slot] = total + scanned.before;
        packing.sums[slot] = 0;
        if (head_words() <= packing.capacity) index[slot] = uint16_t(size.entry);
      }
      total += scanned.total;
    }
    const bool fits = words + total <= packing.capacity;
    payload_bytes += group_exclusive_sum(shared, payload).total;
    if (thread_index() == 0) {
      packing.offsets[batch.count] = total;
      packing.control->batch_start = words;
      packing.control->batch_words = fits ? total : 0;
      packing.control->words = words + total;
      packing.control->payload_bytes = payload_bytes;
    }
    words += total;
  }

  UNDULA_DEVICE uint32_t lead_word(int i, uint64_t payload_bytes) const {
    const auto half = [&](uint64_t value, int first) { return uint32_t(value >> 32 * (i - first)); };
    if (i == step_word || i == step_word + 1)
      return half(bits_as<uint64_t>(coding_of(source).quantization.step), step_word);
    if (i == payload_bytes_word || i == payload_bytes_word + 1)
      return half(payload_bytes, payload_bytes_word);
    return i == metadata_bytes_word ? packing.metadata_bytes : packing.lead.word(i);
  }

  UNDULA_DEVICE uint32_t metadata_word(uint64_t i) const {
    uint32_t word = 0;
    for (uint64_t at = 4 * i; at < lesser<uint64_t>(4 * i + 4, packing.metadata_bytes); ++at)
      word |= uint32_t(packing.metadata[at]) << 8 * (at % 4);
    return word;
  }

  UNDULA_DEVICE void write_head(Shared& shared, uint64_t payload_bytes) const {
    const uint64_t lead_words = metadata_start(packing.lead.axes);
    uint32_t checksum = 0;
    for (uint64_t i = thread_index(); i < head_words(); i += threads) {
      uint32_t word = i < lead_words     ? lead_word(int(i), payload_bytes)
                      : i < index_word() ? metadata_word(i - lead_words)
                                         : packing.stream[i];
      if (i + 1 == head_words() && batch.grid.blocks % 2 == 1) word &= 0xFFFF;
      packing.stream[i] = word;
      checksum += checksum_term(word, uint32_t(i));
    }
    checksum = group_exclusive_sum_once(shared, checksum).total;
    if (thread_index() == 0) packing.stream[checksum_word] = checksum;
  }

  UNDULA_DEVICE void scan(Shared& shared) const {
    uint64_t words = batch.first == 0 ? head_words() : packing.control->words;
    uint64_t payload_bytes = batch.first == 0 ? 0 : packing.control->payload_bytes;
    place_records(shared, words, payload_bytes);
    if (batch.first + batch.count < batch.grid.blocks) return;
    if (words <= packing.capacity) write_head(shared, payload_bytes);
    if (thread_index() == 0)
      *packing.outcome = {4 * words, words <= packing.capacity ? no_fault : short_buffer, 0};
  }

  UNDULA_DEVICE void stage_raw_blocks() const {
    const auto is_raw = [&](uint32_t slot) { return batch.sizes[slot].entry == raw_entry; };
    bool any_raw = false;
    for (uint32_t slot = group_index() - 1 + thread_index() * (group_count() - 1); slot < batch.count;
         slot += threads * (group_count() - 1)) {
      any_raw = any_raw || is_raw(slot);
    }
    if (!barrier_any(any_raw)) return;
    for (uint32_t slot = group_index() - 1; slot < batch.count; slot += group_count() - 1) {
      if (!is_raw(slot)) continue;
      const auto column = view_column<Sample>(source.field, place_of(batch.grid, batch.first + slot),
                                              major_index(), minor_index());
      if (column.last == 0) continue;
      const RawColumn raw =
          raw_column(batch.grid, place_of(batch.grid, batch.first + slot), major_index(), minor_index());
      Sample* to = reinterpret_cast<Sample*>(packing.raw) + size_t(slot) * block_samples + raw.start;
      for (int y = 0; y < column.last; ++y) to[y * raw.stride] = load_constant(&column[y]);
    }
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (group_index() == 0) return scan(shared);
    stage_raw_blocks();
  }
};

}  // namespace

void scan_sizes(const Launcher& launcher, const Machine& machine, const Source& source,
                const EncodeBatch& batch, const Packing& packing) {
  const uint32_t groups = 1 + lesser(batch.count, greater(machine.compute_units - 1, 1U));
  run_for_type<ScanSizes>(launcher, "scan", source.field.type, groups, source, batch, packing);
}

}  // namespace undula::gpu
