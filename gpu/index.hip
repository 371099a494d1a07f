// Index of a stream. Twin: cpu_pipeline/decode.cpp.
//
// Reads    the batch's part of the index; in the first batch, the whole preamble, which it checks
// Writes   where each body lies, the lists of coded and uncoded blocks in the window, and the outcome
// Threads  one workgroup, with one thread per block
// LDS      the wave totals of a prefix sum
#include "core/codecs.hpp"
#include "core/lapped/region.hpp"
#include "core/packed/ans_body.hpp"
#include "gpu/header.hpp"

namespace undula::gpu {
namespace {

struct ReadIndex {
  static constexpr int threads = block_lines;
  using Shared = ScanShared<threads>;

  Target target;
  Field lapped_reach;  // the window, with all that is folded into it
  StoredPreamble preamble;
  IndexPass pass;
  bool is_second_try;
  uint64_t* record_starts;
  StoredBody* bodies;
  Outcome* outcome;
  bool whole_array;
  bool has_constant_blocks;  // only `ans` has them

  // One prefix sum counts both lists: the coded blocks in its low half, and the uncoded ones in its high
  // half.
  static constexpr uint32_t one_coded = 1;
  static constexpr uint32_t one_uncoded = 1 << 16;

  UNDULA_DEVICE bool is_uncoded(uint64_t start, uint32_t entry) const {
    const uint32_t sample_words = sample_bytes(target.window.type) / 4;
    if (entry == empty_entry || entry == raw_entry) return true;
    return has_constant_blocks && entry == 1 + sample_words &&
           ans::is_constant(target.batch.stream + start, entry, sample_words);
  }

  // Says which list a block goes into. An empty lapped block goes into none, since its neighbours reach into
  // it.
  UNDULA_DEVICE uint32_t list_of(uint32_t block, uint64_t start, uint32_t entry, bool lapped) const {
    if (lapped && (pass == IndexPass::walk_unlapped || entry == empty_entry)) return 0;
    if (!__builtin_expect(whole_array, 1) && !block_in_window(lapped ? lapped_reach : target.window, block))
      return 0;
    return !lapped && is_uncoded(start, entry) ? one_uncoded : one_coded;
  }

  // Takes one block for each thread. Their records begin at `start`, and `counts` has the lengths of the
  // lists so far; both advance. Returns false if the records run past the stream, or one is longer than any
  // can be.
  UNDULA_DEVICE bool sort_blocks(Shared& shared, uint32_t local, uint16_t entry, bool lapped, uint64_t& start,
                                 uint32_t& counts) const {
    const DecodeBatch& batch = target.batch;
    const uint32_t block = batch.first + local;
    const Scanned placed =
        workgroup_exclusive_sum(shared, record_words(batch.grid, target.window.type, block, entry));
    const uint64_t body = start + placed.before + 1;
    start += placed.total;
    if (barrier_any(entry > max_coded_words && (entry != raw_entry || lapped)) || start > preamble.available)
      return false;

    const uint32_t kind = local < batch.count ? list_of(block, body, entry, lapped) : 0;
    const Scanned listed = workgroup_exclusive_sum(shared, kind);
    if (local < batch.count) {
      bodies[local] = {body, kind == one_coded ? entry : 0U, kind != 0 ? entry : empty_entry};
      if (pass == IndexPass::walk_unlapped && lapped) record_starts[block] = body - 1;
    }
    if (kind == one_coded) target.sorted.coded[(counts + listed.before) % one_uncoded] = local;
    if (kind == one_uncoded) target.sorted.uncoded[(counts + listed.before) / one_uncoded] = local;
    counts += listed.total;
    return true;
  }

  // Leaves nothing for the later kernels of the call to do.
  UNDULA_DEVICE void give_up(DeviceFault fault) const {
    for (uint32_t local = thread_index(); local < target.batch.count; local += threads) bodies[local] = {};
    barrier();
    if (thread_index() != 0) return;
    if (fault != no_fault) *outcome = {0, fault, 0};
    target.control->coding.quantization = {1, 0, 0, 0};
    target.control->coding.lapped = false;
    target.control->header_valid = target.control->coded_count = target.control->uncoded_count = 0;
    target.control->has_outliers = 0;
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const DecodeBatch& batch = target.batch;
    Control& control = *target.control;
    const bool walks = pass != IndexPass::revisit_lapped;
    const bool starts = walks && batch.first == 0;
    if (starts) {
      if (is_second_try && barrier_any(outcome->fault != other_stream)) return give_up(no_fault);
      const DeviceFault fault = preamble.check(shared, target.window.type);
      if (fault != no_fault) return give_up(fault);
    } else if (control.header_valid == 0 || (!walks && !control.coding.lapped)) {
      return give_up(no_fault);
    }
    const bool lapped = (preamble.flags() & lapped_flag) != 0;
    uint64_t words = starts ? preamble.words() : walks ? control.words : record_starts[batch.first];
    uint32_t counts = 0;
    const uint16_t* const index = preamble.index() + batch.first;
    const auto entry_of = [&](uint32_t local) {
      return local < batch.count ? load_constant(index + local) : empty_entry;
    };
    uint16_t next = entry_of(thread_index());
    UNDULA_KEEP_LOOP
    for (uint32_t first = 0; first < batch.count; first += threads) {
      const uint16_t entry = next;
      next = entry_of(first + threads + thread_index());
      if (!sort_blocks(shared, first + thread_index(), entry, lapped, words, counts))
        return give_up(short_stream);
    }
    if (thread_index() != 0) return;
    control.coded_count = counts % one_uncoded;
    control.uncoded_count = counts / one_uncoded;
    if (!walks) return;
    control.coding.quantization = preamble.quantization();
    control.coding.lapped = lapped;
    control.words = words;
    control.header_valid = 1;
    if (starts) control.has_outliers = 0;
    *outcome = {4 * words, starts ? uint32_t(no_fault) : outcome->fault, 0};
  }
};

bool is_whole(const Field& window) {
  const Grid& grid = window.grid;
  bool whole = (window.begin.z | window.begin.y | window.begin.x) == 0 && window.end.z == grid.extent.z &&
               window.end.y == grid.extent.y && window.end.x == grid.extent.x;
  for (int axis = 0; axis < grid.item_axes; ++axis) {
    whole = whole && window.item_begin[axis] == 0 && window.item_end[axis] == grid.item_extent[axis];
  }
  return whole;
}

uint32_t last_codec_number() {
  uint32_t last = 0;
  for (const CodecRow& row : codec_table())
    last = row.family == Family::cvx ? last : max(last, uint32_t(row.codec));
  return last;
}

}  // namespace

void read_index(const Launcher& launcher, const Target& target, const IndexQuery& query) {
  const auto codec = Codec(query.expected.words[identity_word] >> 16 & 0xFF);
  const StoredPreamble preamble = {.stream = target.batch.stream,
                                   .available = query.stream_bytes / 4,
                                   .blocks = target.batch.grid.blocks,
                                   .last_codec = last_codec_number(),
                                   .expected = query.expected,
                                   .takes_lapped = query.takes_lapped};
  const ReadIndex kernel = {.target = target,
                            .lapped_reach = lapped::with_overlap(target.window),
                            .preamble = preamble,
                            .pass = query.pass,
                            .is_second_try = query.is_second_try,
                            .record_starts = query.record_starts,
                            .bodies = query.bodies,
                            .outcome = query.outcome,
                            .whole_array = is_whole(target.window),
                            .has_constant_blocks = row_of(codec).family == Family::ans};
  run(launcher, "index", "", kernel, 1);
}

}  // namespace undula::gpu
