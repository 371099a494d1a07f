// Blocks of levels that reach every mode of the published coders, and damaged copies of their bodies.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/failure.hpp"
#include "reference_cpu/published/coders.hpp"

namespace undula::samples {

using Body = std::vector<uint32_t>;

struct Coder {
  std::string name;
  Codec codec;
  int rank;
};

// Every published codec of the table, at each rank that it takes.
inline std::vector<Coder> all_coders() {
  std::vector<Coder> coders;
  for (const CodecRow& row : codec_table()) {
    if (row.family != Family::published) continue;
    if (row.takes_rank(3)) coders.push_back({std::string(row.name), row.codec, 3});
    if (row.takes_rank(2)) coders.push_back({std::string(row.name) + " tiles", row.codec, 2});
  }
  return coders;
}

constexpr int32_t largest_level = 0x7FFFFF80;  // the last float under 2^31

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint32_t below(uint64_t bound) {
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    return uint32_t((state_ >> 32) * bound >> 32);
  }

  // Returns a level of up to `bits` bits that is an exact float, and not 0.
  int32_t level(int bits) {
    const uint32_t size = 1 + below((1U << bits) - 1);
    return int32_t(size > 1U << 24 ? size & ~0x7FU : size) * (below(2) == 0 ? 1 : -1);
  }

 private:
  uint64_t state_;
};

struct Sample {
  std::string name;
  std::shared_ptr<Levels> levels;
};

// Makes a block whose levels are level_at(random, line, position).
template <class LevelAt>
Sample sample(const std::string& name, LevelAt level_at) {
  Sample made = {name, std::make_shared<Levels>()};
  Random random(name.size());
  for (int line = 0; line < block_lines; ++line) {
    for (int i = 0; i < side; ++i) made.levels->line[line][i] = level_at(random, line, i);
  }
  return made;
}

// This block has one value in each of the first leaves, for an octree of `nodes` bytes, from 3,913 to 4,169.
inline Sample with_octree_of(int nodes) {
  return sample("tree of " + std::to_string(nodes), [=](Random&, int line, int z) {
    const int y = line / side, x = line % side, leaf = (z / 2 * 16 + y / 2) * 16 + x / 2;
    const bool holds_parent = x % 4 == 0 && y % 4 == 0 && z == 28;
    return (x | y | z) % 2 == 0 && (leaf < nodes - 585 - 64 || holds_parent) ? 1 : 0;
  });
}

// Tile t has all 85 inner nodes and 155 + t leaves, so tile 16 is the last whose quadtree fits 128 bytes.
inline Sample with_quadtrees_near_the_limit() {
  return sample("quadtrees near the limit", [](Random& random, int line, int x) {
    const int y = line % side, quadrant = y / 4 * 8 + x / 4,
              leaf = (y / 2 % 2 * 2 + x / 2 % 2) * 64 + quadrant;
    return (x | y) % 2 == 0 && leaf < 155 + line / side ? random.level(8) : 0;
  });
}

// Like a wavefield, this block is dense and large at low frequencies.
inline Sample decaying(const std::string& name, int reach, int bits) {
  return sample(name, [=](Random& random, int line, int z) {
    const int distance = line / side + line % side + z;
    return int(random.below(reach)) > distance ? random.level(std::max(1, bits - distance / 2)) : 0;
  });
}

inline std::vector<Sample> small_samples() {
  static constexpr int32_t edges[] = {124,   125,   127,     128,     32767,   32768,
                                      32769, 65536, 8388607, 8388608, 8388609, largest_level};
  return {
      sample("empty", [](Random&, int, int) { return 0; }),
      sample("last level", [](Random&, int line, int i) { return line == 1023 && i == 31 ? -300 : 0; }),
      sample("sparse", [](Random& random, int, int) { return random.below(300) == 0 ? random.level(6) : 0; }),
      decaying("wavefield", 36, 13),
      decaying("loud wavefield", 20, 31),
      sample("edges of widths", [](Random& random, int line, int) {
        const bool marked = line % 40 < 3 && random.below(3) == 0;
        return marked ? edges[random.below(line / 100 + 2)] * random.level(1) : 0;
      })};
}

inline std::vector<Sample> all_samples() {
  std::vector<Sample> all = small_samples();
  all.push_back(with_quadtrees_near_the_limit());
  all.push_back(with_octree_of(4095));
  all.push_back(with_octree_of(4096));
  all.push_back(
      sample("a third", [](Random& random, int, int) { return random.below(3) == 0 ? random.level(7) : 0; }));
  all.push_back(sample("dense and wide", [](Random& random, int line, int) {
    return random.level(random.below(40) == 0 ? 31 : 15 + 8 * (line / 900));
  }));
  all.push_back(sample("extreme", [](Random& random, int, int) { return largest_level * random.level(1); }));
  return all;
}

struct Coded {
  Body body;
  uint32_t payload_bytes;
};

inline Coded encode(const Coder& coder, const Levels& levels, int tiles = side) {
  Body body(published::max_body_words(coder.codec, coder.rank), 0xA5A5A5A5);
  const CodedBlock block = reference::encode_levels(coder.codec, tiles, levels, body.data(), coder.rank);
  body.resize(block.entry);
  return {body, block.payload_bytes};
}

// Returns null if the oracle refuses the body.
inline std::unique_ptr<Levels> decode(const Coder& coder, const Body& body, int tiles = side) {
  auto levels = std::make_unique<Levels>();
  try {
    reference::decode_levels(coder.codec, tiles, body, *levels, coder.rank);
  } catch (const Failure& failure) {
    if (failure.fault() != Fault::corrupt) throw;
    return nullptr;
  }
  return levels;
}

// Returns an empty string if the levels of the first `tiles` tiles agree, and those after them are zero in
// `got`.
inline std::string difference(const Levels& got, const Levels& expected, int tiles = side) {
  for (int line = 0; line < block_lines; ++line) {
    for (int i = 0; i < side; ++i) {
      const int32_t level = line < tiles * side ? expected.line[line][i] : 0;
      if (got.line[line][i] == level) continue;
      return "level " + std::to_string(i) + " of line " + std::to_string(line) + " is " +
             std::to_string(got.line[line][i]) + ", not " + std::to_string(level);
    }
  }
  return "";
}

// Cuts the body, lengthens it, or changes a byte. The start of a body holds most of its structure, so it gets
// most of the changes.
inline Body damaged(Body body, Random& random) {
  const uint32_t kind = random.below(12);
  if (kind == 0) body.resize(1 + random.below(body.size()));
  if (kind == 1) body.resize(body.size() + (random.below(2) == 0 ? 1 : 32));
  if (kind < 2) return body;
  const uint32_t at = random.below(1 + random.below(1 + random.below(4 * body.size())));
  auto& byte = reinterpret_cast<uint8_t*>(body.data())[kind == 2 ? at % 4 : at];
  byte = uint8_t(kind < 8    ? byte ^ 1 << random.below(8)
                 : kind < 10 ? 125 + random.below(7)
                             : 255 * random.below(2));
  return body;
}

}  // namespace undula::samples
