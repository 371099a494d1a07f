// Fields of one to four bytes at any alignment, and loops over a block's values.
#pragma once

#include "gpu/published/slot.hpp"

namespace undula::gpu::coders {

UNDULA_DEVICE uint32_t load_bytes(const uint8_t* at, uint32_t bytes) {
  uint32_t value = at[0];
  if (bytes == 1) return value;
  value |= uint32_t(at[1]) << 8;
  if (bytes > 2) value |= uint32_t(at[2]) << 16;
  if (bytes > 3) value |= uint32_t(at[3]) << 24;
  return value;
}

UNDULA_DEVICE void store_bytes(uint8_t* at, uint32_t value, uint32_t bytes) {
  at[0] = uint8_t(value);
  if (bytes == 1) return;
  at[1] = uint8_t(value >> 8);
  if (bytes > 2) at[2] = uint8_t(value >> 16);
  if (bytes > 3) at[3] = uint8_t(value >> 24);
}

UNDULA_DEVICE uint32_t sum_of_bytes(uint32_t word) {
  const uint32_t pairs = (word & 0xFF00FF) + (word >> 8 & 0xFF00FF);
  return (pairs & 0xFFFF) + (pairs >> 16);
}

// The first threads of the group write the zeros.
UNDULA_DEVICE uint32_t pad_to_word(uint8_t* start, uint32_t size) {
  const uint32_t padded = round_up(size, 4);
  if (size + thread() < padded) start[size + thread()] = 0;
  return padded;
}

template <uint32_t Bytes>
struct Staging {
  Quad<uint32_t> quads[divide_up(Bytes, 16U)];
};

// Has `write(uint8_t*)` produce a body of `size` bytes and pads it. A body that fits the staging area is put
// together there, so that scattered bytes reach memory as whole cache lines.
template <int Threads, uint32_t Bytes, class Write>
UNDULA_DEVICE void write_staged(Staging<Bytes>& staging, uint32_t* body, uint32_t size, Write write) {
  if (size > Bytes) {
    write(view_as<uint8_t>(body));
    pad_to_word(view_as<uint8_t>(body), size);
    return;
  }
  write(view_as<uint8_t>(staging.quads));
  pad_to_word(view_as<uint8_t>(staging.quads), size);
  barrier();
  UNDULA_KEEP_LOOP
  for (uint32_t i = thread(); 16 * i < size; i += Threads) {
    store_streaming(view_as<Quad<uint32_t>>(body) + i, staging.quads[i]);
  }
}

// Calls `use(i, load(i))` for every i below `count`, across the group. Each thread has several loads in
// flight, which the compiler could not arrange past the stores in `use`.
template <int Threads, class Load, class Use>
UNDULA_DEVICE void for_each_index(uint32_t count, Load load, Use use) {
  constexpr uint32_t batch = 4;
  UNDULA_KEEP_LOOP
  for (uint32_t first = thread(); first < count; first += batch * Threads) {
    int32_t loaded[batch];
    UNDULA_UNROLL
    for (uint32_t k = 0; k < batch; ++k)
      loaded[k] = first + k * Threads < count ? load(first + k * Threads) : 0;
    UNDULA_UNROLL
    for (uint32_t k = 0; k < batch; ++k) {
      if (first + k * Threads < count) use(first + k * Threads, loaded[k]);
    }
  }
}

template <int Threads, class Use>
UNDULA_DEVICE void for_each_value(const EncodeSlot& local, Use use) {
  for_each_index<Threads>(
      local.count, [&](uint32_t i) { return local.values[i]; }, use);
}

template <int Threads, class Load>
UNDULA_DEVICE void fill_values(const DecodeSlot& local, uint32_t count, Load load) {
  for_each_index<Threads>(count, load, [&](uint32_t i, int32_t value) { local.values[i] = value; });
}

UNDULA_DEVICE uint32_t select_bits(uint32_t mask, uint32_t where_set, uint32_t where_clear) {
  return where_clear ^ ((where_set ^ where_clear) & mask);
}

// Rows become columns in each square of bits that `Size` neighbouring lanes hold.
template <uint32_t Size>
UNDULA_DEVICE uint32_t transpose_bits(uint32_t row) {
  UNDULA_UNROLL
  for (uint32_t span = Size / 2; span > 0; span /= 2) {
    const uint32_t lower = 0xFFFFFFFF / ((1U << span) + 1);  // `span` ones, `span` zeros, and so on
    const uint32_t other = shuffle_xor(row, int(span));
    const bool upper = (lane() & span) != 0;
    row = upper ? select_bits(lower, other >> span, row) : select_bits(lower, row, other << span);
  }
  return row;
}

}  // namespace undula::gpu::coders
