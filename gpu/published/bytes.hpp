// Writes and reads the fields of a body, which have one to four bytes at any alignment.
// Twin: reference_cpu/published/bytes.hpp.
#pragma once

#include "gpu/published/coder_kernel.hpp"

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

// Pads `size` bytes with zeros, and returns the padded size. The first threads of the workgroup write the
// zeros.
UNDULA_DEVICE uint32_t pad_to_word(uint8_t* start, uint32_t size) {
  const uint32_t padded = round_up(size, 4);
  if (size + thread() < padded) start[size + thread()] = 0;
  return padded;
}

template <uint32_t Bytes>
struct Staging {
  Quad<uint32_t> quads[divide_up(Bytes, 16U)];
};

// Calls write(out) to produce a body of `size` bytes, and pads it. A body that fits the staging area in LDS
// is put together there, so that its scattered bytes reach memory as whole cache lines.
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

}  // namespace undula::gpu::coders
