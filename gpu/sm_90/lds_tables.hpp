// On sm_90, the `ans` decoder keeps the token tables of the lowest contexts in LDS, which shortens every link
// of a block's serial chain. The other architectures have no room for them, and read all tables through the
// cache.
#pragma once

#include "core/packed/ans_tables.hpp"
#include "gpu/platform/device.hpp"

namespace undula::gpu {

template <int Count>
struct TokenTables {
  Quad<ans::TokenSlot> quads[Count * slot_count / 4];

  // All `Threads` of the workgroup make the call, and a barrier must follow.
  template <int Threads>
  UNDULA_DEVICE void load(const ans::Tables& tables) {
    static_assert(Count * slot_count / 4 % Threads == 0);
    const auto* from = reinterpret_cast<const Quad<ans::TokenSlot>*>(tables.token_slots);
    UNDULA_UNROLL
    for (int first = 0; first < Count * int(slot_count) / 4; first += Threads)
      quads[first + thread_index()] = load_constant(from + first + thread_index());
  }

  // The caller knows that the table is one of those in LDS.
  UNDULA_DEVICE ans::TokenSlot low_entry(const ans::Tables& /*tables*/, int table, uint32_t slot) const {
    return reinterpret_cast<const ans::TokenSlot(*)[slot_count]>(quads)[table][slot];
  }

  UNDULA_DEVICE ans::TokenSlot entry(const ans::Tables& tables, int table, uint32_t slot) const {
    return table < Count ? low_entry(tables, table, slot) : load_constant(&tables.token_slots[table][slot]);
  }
};

template <>
struct TokenTables<0> {
  template <int Threads>
  UNDULA_DEVICE static void load(const ans::Tables& /*tables*/) {}

  UNDULA_DEVICE static ans::TokenSlot entry(const ans::Tables& tables, int table, uint32_t slot) {
    return load_constant(&tables.token_slots[table][slot]);
  }
  UNDULA_DEVICE static ans::TokenSlot low_entry(const ans::Tables& tables, int table, uint32_t slot) {
    return entry(tables, table, slot);
  }
};

}  // namespace undula::gpu
