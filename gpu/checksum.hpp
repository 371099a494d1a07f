// Verifies the checksum of one record. Twin: cpu_pipeline/decode.cpp.
#pragma once

#include "gpu/dispatch.hpp"

namespace undula::gpu {

// One wave makes the call. The stored checksum is subtracted from the sum, which must then be 0.
UNDULA_DEVICE void verify_record(const Target& target, uint32_t local) {
  const DecodeBatch& batch = target.batch;
  const StoredBody stored = batch.bodies[local];
  if (stored.entry == empty_entry) return;
  const uint32_t words =
      record_words(batch.grid, target.window.type, batch.first + local, uint16_t(stored.entry)) - 1;
  const uint32_t* body = batch.stream + stored.start;
  constexpr int at_once = 4;
  uint32_t checksum = lane_index() == 0 ? record_seed(batch.first + local) - load_constant(body - 1) : 0;
  UNDULA_KEEP_LOOP
  for (uint32_t first = lane_index(); first < words; first += at_once * wave_width()) {
    UNDULA_UNROLL
    for (int k = 0; k < at_once; ++k) {
      const uint32_t i = first + k * wave_width();
      const uint32_t term = checksum_term(load_constant(body + min(i, words - 1)), i);
      checksum += i < words ? term : 0;
    }
  }
  if (wave_sum(checksum) != 0 && lane_index() == 0) atomic_max(batch.fault, block_checksum);
}

}  // namespace undula::gpu
