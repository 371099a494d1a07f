// Stage: coder, significance part `quadtree`. Twin: reference_cpu/published/significance/quadtree.cpp.
//
// With a tile's bits in Morton order, every square is a range of adjacent bits, and the squares come in the
// depth-first order of the tree.
#pragma once

#include "core/published/format.hpp"
#include "fast_cpu/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

constexpr uint32_t max_quadtree_bytes = divide_up(published::max_quadtree_nodes, 2U);

// Exchanges the bits that `lower` selects with those that lie `distance` higher.
HWY_INLINE uint64_t swap_bits(uint64_t bits, uint64_t lower, int distance) {
  const uint64_t differing = (bits ^ bits >> distance) & lower;
  return bits ^ differing ^ differing << distance;
}

// exchange_i_j moves each bit to the position whose binary digits i and j are swapped, and is its own
// inverse. These three in turn take an 8x8 square from the order 8 y + x to Morton order.
HWY_INLINE uint64_t exchange_4_2(uint64_t bits) { return swap_bits(bits, 0x0000F0F00000F0F0, 12); }
HWY_INLINE uint64_t exchange_3_2(uint64_t bits) { return swap_bits(bits, 0x00F000F000F000F0, 4); }
HWY_INLINE uint64_t exchange_2_1(uint64_t bits) { return swap_bits(bits, 0x0C0C0C0C0C0C0C0C, 2); }

// A tile is 16 squares of 8x8, numbered in Morton order. Returns the first byte of one within the row masks.
constexpr int square_start(int square) {
  const int y = (square >> 2 & 2) | (square >> 1 & 1);
  const int x = (square >> 1 & 2) | (square & 1);
  return 32 * y + x;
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

// Returns the node over four children that take `Bits` bits each.
template <int Bits>
HWY_INLINE uint32_t node_of(uint64_t morton) {
  uint32_t node = 0;
  UNDULA_UNROLL
  for (int child = 0; child < 4; ++child) {
    node |= uint32_t((morton >> child * Bits & ((1U << Bits) - 1)) != 0) << child;
  }
  return node;
}

// Writes the subtree of an 8x8 square, and returns its end. A node takes a byte until the tree is complete.
HWY_INLINE uint8_t* write_square(uint64_t rows, uint8_t* nodes) {
  const uint64_t morton = exchange_2_1(exchange_3_2(exchange_4_2(rows)));
  const uint32_t node = node_of<16>(morton);
  *nodes++ = uint8_t(node);
  for (uint32_t rest = node; rest != 0; rest &= rest - 1) {
    const uint64_t quarter = morton >> 16 * __builtin_ctz(rest);
    *nodes++ = uint8_t(node_of<4>(quarter));
    UNDULA_UNROLL
    for (int leaf = 0; leaf < 4; ++leaf) {
      // Every leaf is stored, to save a branch. The next node overwrites an empty one.
      const auto bits = uint8_t(quarter >> 4 * leaf & 0xF);
      *nodes = bits;
      nodes += bits != 0 ? 1 : 0;
    }
  }
  return nodes;
}

// Returns the tree's length in bytes, which is at most `max_quadtree_bytes`.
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
  uint32_t position = 0;

  uint32_t peek() const { return pairs[position / 2] >> 4 * (position % 2) & 0xF; }
  uint32_t read() {
    const uint32_t node = peek();
    ++position;
    return node;
  }
};

HWY_INLINE uint64_t read_square(NibbleReader& tree) {
  uint64_t morton = 0;
  for (uint32_t rest = tree.read(); rest != 0; rest &= rest - 1) {
    const uint32_t node = tree.read();
    uint32_t quarter = 0;
    UNDULA_UNROLL
    for (int leaf = 0; leaf < 4; ++leaf) {
      const uint32_t present = node >> leaf & 1;
      quarter |= tree.peek() * present << 4 * leaf;
      tree.position += present;
    }
    morton |= uint64_t(quarter) << 16 * __builtin_ctz(rest);
  }
  return exchange_4_2(exchange_3_2(exchange_2_1(morton)));
}

// `rows` must be all zero. Returns the tree's length in bytes, and reads up to `max_quadtree_bytes`.
HWY_NOINLINE inline uint32_t read_quadtree(const uint8_t* in, uint32_t* rows) {
  NibbleReader tree = {in};
  for (uint32_t quadrants = tree.read(); quadrants != 0; quadrants &= quadrants - 1) {
    for (uint32_t rest = tree.read(); rest != 0; rest &= rest - 1) {
      store_square(read_square(tree), 4 * __builtin_ctz(quadrants) + __builtin_ctz(rest), rows);
    }
  }
  return divide_up(tree.position, 2U);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
