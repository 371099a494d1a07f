// The histogram of byte rANS without tables or searches, for the GPU.
// Twin: reference_cpu/published/byte_rans.cpp.
#pragma once

#include "core/published/byte_rans.hpp"

namespace undula::published {

// Returns 0, 1, 2, 4, 8, 12, 16, 24, 32, 48 and so on to 384.
UNDULA_SHARED constexpr uint32_t weight_of(uint32_t code) {
  return code < 4 ? (1U << code) / 2 : (2 + code % 2) << code / 2;
}

// Returns the code of the weight that is nearest to 1024 count / total, or 0 for a value that does not occur.
// It counts the midpoints between neighbouring weights that this share exceeds.
UNDULA_SHARED uint32_t weight_code(uint32_t count, uint32_t total) {
  uint32_t code = min(count, 1U);
  UNDULA_UNROLL
  for (uint32_t next = 2; next < 16; ++next) {
    code += 2 * slot_count * count > (weight_of(next - 1) + weight_of(next)) * total ? 1 : 0;
  }
  return code;
}

UNDULA_SHARED uint32_t stored_code(const uint32_t* table, uint32_t value) {
  return table[value / 8] >> 4 * (value % 8) & 0xF;
}

// The format gives byte value v the slots from
//
//   first(v) = present(v) + rest(v) * (1024 - present(256)) / rest(256),
//
// where `present` and `rest` are sums over the values below v. One word holds both, so that a single prefix
// sum forms them.
struct WeightSum {
  uint32_t packed;  // `present` in bits 0 to 8, and `rest` above them

  // Returns the term of one byte value.
  UNDULA_SHARED static WeightSum of(uint32_t code) {
    return {code == 0 ? 0 : (weight_of(code) - 1) << 9 | 1};
  }
  UNDULA_SHARED bool has_rest() const { return packed >> 9 != 0; }

  // Returns first(v), if this is the sum below v. `all` is the sum over all values, and must have a rest.
  UNDULA_SHARED uint32_t first_slot(WeightSum all) const {
    return packed % 512 + (packed >> 9) * (slot_count - all.packed % 512) / (all.packed >> 9);
  }
};

}  // namespace undula::published
