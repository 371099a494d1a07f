// The depth-first quadtree. With a tile's bits in Morton order, every square is a run of bits, and the runs
// come in the tree's own order.
#pragma once

#include "core/published/format.hpp"
#include "fast_cpu/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

constexpr uint32_t max_quadtree_bytes = (1 + 4 + 16 + 64 + 256 + 1) / 2;

HWY_INLINE uint64_t swap_bits(uint64_t bits, uint64_t lower, int distance) {
  const uint64_t differing = (bits ^ bits >> distance) & lower;
  return bits ^ differing ^ differing << distance;
}

// Three exchanges of the bits of a bit's number turn 8 y + x into Morton order. Each is its own inverse.
HWY_INLINE uint64_t exchange_4_2(uint64_t bits) { return swap_bits(bits, 0x0000F0F00000F0F0, 12); }
HWY_INLINE uint64_t exchange_3_2(uint64_t bits) { return swap_bits(bits, 0x00F000F000F000F0, 4); }
HWY_INLINE uint64_t exchange_2_1(uint64_t bits) { return swap_bits(bits, 0x0C0C0C0C0C0C0C0C, 2); }

// A tile is 16 squares of 8x8, in Morton order. This is the first byte of one, among the row masks.
constexpr int square_start(int square) {
  return 32 * ((square >> 2 & 2) | (square >> 1 & 1)) + ((square >> 1 & 2) | (square & 1));
}

HWY_INLINE uint64_t load_square(const uint32_t* rows, int square) {
  const uint8_t* const first = reinterpret_cast<const uint8_t*>(rows) + square_start(square);
  uint64_t bits = 0;
  UNDULA_UNROLL
  for (int64_t y = 0; y < 8; ++y) bits |= uint64_t(first[4 * y]) << 8 * y;
  return bits;
}

HWY_INLINE void store_square(uint64_t bits, int square, uint32_t* rows) {
  uint8_t* const first = reinterpret_cast<uint8_t*>(rows) + square_start(square);
  UNDULA_UNROLL
  for (int64_t y = 0; y < 8; ++y) first[4 * y] = uint8_t(bits >> 8 * y);
}

// The node of a run of four children of `Bits` bits each.
template <int Bits>
HWY_INLINE uint32_t node_of(uint64_t run) {
  uint32_t node = 0;
  UNDULA_UNROLL
  for (int child = 0; child < 4; ++child) {
    node |= uint32_t((run >> child * Bits & ((1U << Bits) - 1)) != 0) << child;
  }
  return node;
}

// Nodes are kept one to a byte until the tree is complete. Each function gives the place after its subtree.
HWY_INLINE uint8_t* write_square(uint64_t rows, uint8_t* nodes) {
  const uint64_t run = exchange_2_1(exchange_3_2(exchange_4_2(rows)));
  const uint32_t node = node_of<16>(run);
  *nodes++ = uint8_t(node);
  for (uint32_t rest = node; rest != 0; rest &= rest - 1) {
    const uint64_t quarter = run >> 16 * __builtin_ctz(rest);
    *nodes++ = uint8_t(node_of<4>(quarter));
    UNDULA_UNROLL
    for (int leaf = 0; leaf < 4; ++leaf) {
      const auto bits = uint8_t(quarter >> 4 * leaf & 0xF);
      *nodes = bits;
      nodes += bits != 0 ? 1 : 0;
    }
  }
  return nodes;
}

// Gives the number of bytes, at most `max_quadtree_bytes`.
HWY_NOINLINE inline uint32_t write_quadtree(const uint32_t* rows, uint8_t* out) {
  uint64_t squares[16];
  uint32_t occupied = 0;
  UNDULA_UNROLL
  for (int square = 0; square < 16; ++square) {
    squares[square] = load_square(rows, square);
    occupied |= uint32_t(squares[square] != 0) << square;
  }
  uint8_t nodes[2 * max_quadtree_bytes];
  uint8_t* next = nodes;
  *next++ = uint8_t(node_of<4>(occupied));
  for (uint32_t quadrants = nodes[0]; quadrants != 0; quadrants &= quadrants - 1) {
    const int first = 4 * __builtin_ctz(quadrants);
    *next++ = uint8_t(occupied >> first & 0xF);
    for (uint32_t rest = occupied >> first & 0xF; rest != 0; rest &= rest - 1) {
      next = write_square(squares[first + __builtin_ctz(rest)], next);
    }
  }
  *next = 0;
  const auto count = uint32_t(next - nodes + 1) / 2;
  for (size_t i = 0; i < count; ++i) out[i] = uint8_t(nodes[2 * i] | nodes[2 * i + 1] << 4);
  return count;
}

struct NibbleReader {
  const uint8_t* pairs;
  uint32_t taken = 0;

  uint32_t peek() const { return pairs[taken / 2] >> 4 * (taken % 2) & 0xF; }
  uint32_t take() {
    const uint32_t node = peek();
    ++taken;
    return node;
  }
};

HWY_INLINE uint64_t read_square(NibbleReader& tree) {
  uint64_t run = 0;
  for (uint32_t rest = tree.take(); rest != 0; rest &= rest - 1) {
    const uint32_t node = tree.take();
    uint32_t quarter = 0;
    UNDULA_UNROLL
    for (int leaf = 0; leaf < 4; ++leaf) {
      const uint32_t present = node >> leaf & 1;
      quarter |= tree.peek() * present << 4 * leaf;
      tree.taken += present;
    }
    run |= uint64_t(quarter) << 16 * __builtin_ctz(rest);
  }
  return exchange_4_2(exchange_3_2(exchange_2_1(run)));
}

// Takes rows that are all zero, and gives the tree's length in bytes. Reads up to `max_quadtree_bytes`.
HWY_NOINLINE inline uint32_t read_quadtree(const uint8_t* in, uint32_t* rows) {
  NibbleReader tree = {in};
  for (uint32_t quadrants = tree.take(); quadrants != 0; quadrants &= quadrants - 1) {
    for (uint32_t rest = tree.take(); rest != 0; rest &= rest - 1) {
      store_square(read_square(tree), 4 * __builtin_ctz(quadrants) + __builtin_ctz(rest), rows);
    }
  }
  return divide_up(tree.taken, 2U);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
