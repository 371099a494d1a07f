// The four slots of a batch that one of 1,024 threads scans, with the lengths of their records.
#pragma once

#include "gpu/batch.hpp"
#include "gpu/block_io.hpp"

namespace undula::gpu {

struct SlotRun {
  static constexpr int length = max_batch_blocks / block_lines;

  uint32_t first, count;
  uint32_t entries[length], words[length];

  template <class EntryOf>
  UNDULA_DEVICE SlotRun(const Grid& grid, SampleType type, uint32_t first_block, uint32_t slots,
                        EntryOf entry_of)
      : first(lesser<uint32_t>(length * thread_index(), slots)),
        count(lesser<uint32_t>(length, slots - first)) {
    uint32_t raw = 0;
    UNDULA_UNROLL
    for (int k = 0; k < length; ++k) {
      entries[k] = uint32_t(k) < count ? entry_of(first + k) : empty_entry;
      words[k] = entries[k] == empty_entry ? 0 : 1 + entries[k];
      raw |= entries[k] == raw_entry ? 1U << k : 0;
    }
    for (; raw != 0; raw &= raw - 1) {
      const uint32_t found = record_words(grid, type, first_block + first + lowest_one(raw), raw_entry);
      UNDULA_UNROLL
      for (int k = 0; k < length; ++k) words[k] = k == lowest_one(raw) ? found : words[k];
    }
  }

  UNDULA_DEVICE uint32_t total() const { return words[0] + words[1] + words[2] + words[3]; }

  // Calls visit(k, slot, offset of its record) with constant k, given the first record's offset.
  template <class Visit>
  UNDULA_DEVICE void for_each(uint32_t offset, Visit visit) const {
    UNDULA_UNROLL
    for (int k = 0; k < length; ++k) {
      if (uint32_t(k) < count) visit(k, first + k, offset);
      offset += words[k];
    }
  }
};

}  // namespace undula::gpu
