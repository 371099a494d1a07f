// Checks a stream's header and index against the plan, and finds the bodies of a batch.
#include "core/ans/block.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/reduce.hpp"
#include "gpu/scan.hpp"

namespace undula::gpu {
namespace {

struct ReadIndex {
  static constexpr int threads = block_lines;
  struct Shared {
    ScanShared<threads> scan;
    FoldShared fold;
  };

  Target target;
  Lead lead;
  uint64_t available;  // words
  StoredBody* bodies;
  SortedSlots slots;
  Outcome* outcome;
  bool whole_array;

  UNDULA_DEVICE uint32_t word(uint64_t i) const { return i < available ? target.batch.stream[i] : 0; }
  UNDULA_DEVICE double number(int i) const { return bits_as<double>(word(i) | uint64_t(word(i + 1)) << 32); }
  UNDULA_DEVICE uint64_t head_words() const {
    return records_start(lead.axes, word(metadata_bytes_word), target.batch.grid.blocks);
  }

  UNDULA_DEVICE Quantization quantization() const {
    return {number(step_word), number(bound_word), int8_t(word(blocking_word) >> 8),
            int8_t(word(blocking_word) >> 16)};
  }

  // Whether this thread's word of the header, if it has one, is not that of the plan's streams.
  UNDULA_DEVICE bool differs() const {
    const int i = thread_index();
    if (i >= int(metadata_start(lead.axes))) return false;
    const uint32_t compared = i == kind_word || i >= shape_word ? 0xFFFFFFFF
                              : i == blocking_word              ? 0xFF0000FF
                                                                : 0;
    return ((word(i) ^ lead.word(i)) & compared) != 0;
  }

  UNDULA_DEVICE DeviceFault check_head(Shared& shared) const {
    const uint64_t words = head_words();
    const bool valid = is_valid(quantization(), target.window.type);
    if (available > 0 && word(magic_word) != stream_magic) return not_a_stream;
    if ((word(kind_word) & 0xFF) > format_version) return later_version;
    if (available < metadata_start(lead.axes)) return short_stream;
    if (barrier_any(differs())) return other_stream;
    if (available < words) return short_stream;
    uint32_t checksum = 0;
    for (uint64_t i = thread_index(); i < words; i += threads)
      checksum += checksum_term(i == checksum_word ? 0 : word(i), uint32_t(i));
    return group_sum(shared.fold, checksum) == word(checksum_word) && valid ? no_fault : header_checksum;
  }

  UNDULA_DEVICE uint16_t entry_of(uint32_t slot) const {
    const uint32_t* index = target.batch.stream + index_start(lead.axes, word(metadata_bytes_word));
    return reinterpret_cast<const uint16_t*>(index)[target.batch.first + slot];
  }

  UNDULA_DEVICE uint32_t words_of(uint32_t slot) const {
    return record_words(target.batch.grid, target.window.type, target.batch.first + slot, entry_of(slot));
  }

  // Units of a packed pair of counts.
  static constexpr uint32_t coded = 1;
  static constexpr uint32_t plain = 1 << 16;

  UNDULA_DEVICE bool is_constant(uint64_t start, uint32_t entry) const {
    const uint32_t sample_words = sample_bytes(target.window.type) / 4;
    return Codec(lead.words[kind_word] >> 16 & 0xFF) == Codec::ans && entry == 1 + sample_words &&
           ans::is_constant(target.batch.stream + start, entry, sample_words);
  }

  // What the slot whose record is at `start` counts as.
  UNDULA_DEVICE uint32_t kind_of(uint32_t slot, uint64_t start) const {
    if (!whole_array && !block_in_window(target.window, target.batch.first + slot)) return 0;
    const uint32_t entry = entry_of(slot);
    return entry == empty_entry || entry == raw_entry || is_constant(start + 1, entry) ? plain : coded;
  }

  // Each thread has a run of slots, whose records begin at `start`.
  UNDULA_DEVICE void sort_slots(Shared& shared, uint32_t first, uint32_t last, uint64_t start) const {
    uint32_t kinds = 0;
    uint64_t at = start;
    for (uint32_t slot = first; slot < last; at += words_of(slot++)) kinds += kind_of(slot, at);
    const Scanned scanned = group_exclusive_sum_once(shared.scan, kinds);
    uint32_t next = scanned.before;
    for (uint32_t slot = first; slot < last; start += words_of(slot++)) {
      const uint32_t kind = kind_of(slot, start);
      const uint32_t entry = kind == 0 ? empty_entry : entry_of(slot);
      bodies[slot] = {start + 1, kind == coded ? entry : 0, entry};
      if (kind == coded) slots.coded[next % plain] = slot;
      if (kind == plain) slots.plain[next / plain] = slot;
      next += kind;
    }
    if (thread_index() == 0) {
      target.control->coded_count = scanned.total % plain;
      target.control->plain_count = scanned.total / plain;
    }
  }

  UNDULA_DEVICE void give_up(DeviceFault fault) const {
    for (uint32_t slot = thread_index(); slot < target.batch.count; slot += threads) bodies[slot] = {};
    barrier();
    if (thread_index() != 0) return;
    if (fault != no_fault) *outcome = {0, fault, 0};
    target.control->coding.quantization = {1, 0, 0, 0};
    target.control->head_sound = target.control->coded_count = target.control->plain_count = 0;
    target.control->has_lists = 0;
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const DecodeBatch& batch = target.batch;
    Control& control = *target.control;
    if (batch.first == 0) {
      const DeviceFault fault = check_head(shared);
      if (fault != no_fault) return give_up(fault);
    } else if (control.head_sound == 0) {
      return give_up(no_fault);
    }
    const uint64_t start = batch.first == 0 ? head_words() : control.words;
    const uint32_t run = divide_up<uint32_t>(batch.count, threads);
    const uint32_t first = lesser(thread_index() * run, batch.count);
    const uint32_t last = lesser(first + run, batch.count);
    uint32_t sum = 0;
    for (uint32_t slot = first; slot < last; ++slot) sum += words_of(slot);
    const Scanned scanned = group_exclusive_sum(shared.scan, sum);
    if (start + scanned.total > available) return give_up(short_stream);
    sort_slots(shared, first, last, start + scanned.before);
    if (thread_index() != 0) return;
    control.coding.quantization = quantization();
    control.words = start + scanned.total;
    control.head_sound = 1;
    control.has_lists = 0;
    *outcome = {4 * control.words, batch.first == 0 ? uint32_t(no_fault) : outcome->fault, 0};
  }
};

bool is_whole(const Field& window) {
  const Grid& grid = window.grid;
  bool whole = (window.begin.z | window.begin.y | window.begin.x) == 0 && window.end.z == grid.extent.z &&
               window.end.y == grid.extent.y && window.end.x == grid.extent.x;
  for (int axis = 0; axis < grid.batch_axes; ++axis) {
    whole = whole && window.batch_begin[axis] == 0 && window.batch_end[axis] == grid.batch_extent[axis];
  }
  return whole;
}

}  // namespace

void read_index(const Launcher& launcher, const Target& target, const Lead& lead, uint64_t stream_bytes,
                StoredBody* bodies, const SortedSlots& slots, Outcome* outcome) {
  run(launcher, "index", "",
      ReadIndex{target, lead, stream_bytes / 4, bodies, slots, outcome, is_whole(target.window)}, 1);
}

}  // namespace undula::gpu
