// The constants and fields of an `ans` block, under the names that docs/format.md gives them.
//
//   constant body:  header | sample
//   coded body:     header | offset, if any | outlier lists, if any | rANS stream
//
// The rANS stream is left out if no group is significant.
//
// A block's levels form a cube (a, b, r), which is (y, x, z) for rank 3 and (y, z, x) otherwise, so that r
// runs along the axis that is transformed last. The cube is cut into 512 groups of 4x4x4 cells. Each group
// has a context, which says how large its levels are. A group is significant unless its context is 0.
#pragma once

#include "core/geometry.hpp"
#include "core/quantizer.hpp"
#include "core/rans.hpp"
#include "core/transforms/basis.hpp"

namespace undula::ans {

// ---- The block header

// The coded kinds differ in their transform. A lapped stream has only lapped blocks, and any other stream has
// none. Later versions of the format may add kinds up to 15.
enum Kind : uint32_t {
  dct_kind = 0,
  constant_kind = 1,
  wavelet_kind = 2,
  polynomial_kind = 3,
  lapped_kind = 4
};
constexpr uint32_t last_known_kind = lapped_kind;

UNDULA_SHARED Basis basis_of(uint32_t kind) {
  return kind == wavelet_kind ? Basis::wavelet : kind == polynomial_kind ? Basis::polynomial : Basis::dct;
}

// This value of `log_lanes` says that the block has no rANS stream, because every level is 0.
constexpr uint32_t no_lanes = 7;

// The first word of a body, from its lowest bit up.
struct BlockHeader {
  uint32_t kind : 4;
  uint32_t log_lanes : 3;  // the rANS stream has 2^log_lanes lanes
  uint32_t last_a : 3;     // no group past these three coordinates is significant
  uint32_t last_b : 3;
  uint32_t last_r : 3;
  uint32_t peak_context : 6;     // the largest context of any group
  uint32_t multiplier_code : 4;  // see `step_multiplier`
  uint32_t has_offset : 1;
  uint32_t odd_half_words : 1;  // whether the rANS stream has an odd number of half words
  uint32_t lists : 4;           // bit i says that outlier list i is present
};
static_assert(sizeof(BlockHeader) == 4);

UNDULA_SHARED BlockHeader header_of(uint32_t word) { return bits_as<BlockHeader>(word); }
UNDULA_SHARED uint32_t word_of(BlockHeader header) { return bits_as<uint32_t>(header); }

// ---- Groups and contexts

constexpr int group_count = 512;
constexpr int group_size = 64;
constexpr int context_count = 40;

struct Cell {
  int a, b, r;
};

UNDULA_SHARED constexpr int group_of(int a, int b, int r) { return 64 * (a / 4) + 8 * (b / 4) + r / 4; }
UNDULA_SHARED constexpr int position_of(int a, int b, int r) { return 16 * (a % 4) + 4 * (b % 4) + r % 4; }

// The inverse of the two functions above.
UNDULA_SHARED constexpr Cell cell_of(int group, int position) {
  return {4 * (group >> 6) + (position >> 4), 4 * (group >> 3 & 7) + (position >> 2 & 3),
          4 * (group & 7) + (position & 3)};
}

// How a block's cube is cut into groups.
//
// In a plane or a line, b counts tiles, whose spectra have little in common. So their lapped blocks have flat
// groups of 4x1x4 cells, each within one tile. Such a block has four sections of 8 tiles, and each section
// has 512 groups that are coded like those of a whole block. Group g of section s has the number 512 s + g.
//
// Without the padding, AMD's compiler would pass this as a single bit, and through scratch.
struct alignas(2) Grouping {
  bool flat;

  UNDULA_SHARED static constexpr Grouping of(uint32_t kind, int rank) {
    return {kind == lapped_kind && rank < 3};
  }
  UNDULA_SHARED constexpr int size() const { return flat ? 16 : group_size; }
  UNDULA_SHARED constexpr int sections() const { return flat ? 4 : 1; }
  UNDULA_SHARED constexpr int count() const { return sections() * group_count; }

  UNDULA_SHARED constexpr int group(int a, int b, int r) const {
    return flat ? group_count * (b / 8) + 64 * (a / 4) + 8 * (b % 8) + r / 4 : group_of(a, b, r);
  }
  UNDULA_SHARED constexpr Cell cell(int group, int position) const {
    if (!flat) return cell_of(group, position);
    return {4 * (group >> 6 & 7) + (position >> 2), 8 * (group >> 9) + (group >> 3 & 7),
            4 * (group & 7) + (position & 3)};
  }

  // With flat groups, the header's `last_b` is the last section, and each section has contexts for all its
  // tiles.
  UNDULA_SHARED int last_section(BlockHeader header) const { return flat ? int(header.last_b) : 0; }
  UNDULA_SHARED BlockHeader section_header(BlockHeader header, int section, int tiles) const {
    if (flat) header.last_b = min(tiles - 8 * section, 8) - 1;
    return header;
  }
  // A round never spans two groups, and a section without a tile has none.
  UNDULA_SHARED bool allows(BlockHeader header, int tiles) const {
    return !flat || (1 << header.log_lanes <= size() && 8 * last_section(header) < tiles);
  }
};

constexpr int max_groups = 4 * group_count;

// There is a token table for each context. Blocks under the polynomials have a second set of them, since
// their spectra fall much faster.
constexpr int token_tables = 2 * context_count;
UNDULA_SHARED int first_table(BlockHeader header) {
  return header.kind == polynomial_kind ? context_count : 0;
}

// Tables 0 to 39 code a group's context, given that of the group before it along a. The first layer has no
// group before it, and takes table 40 + `peak_context`. The lapped kind has two more such sets: one for cubes
// of cells, and one for flat groups.
constexpr int context_tables_per_set = 2 * context_count;
constexpr int context_tables = 3 * context_tables_per_set;

UNDULA_SHARED int first_context_table(BlockHeader header, Grouping grouping) {
  return header.kind != lapped_kind ? 0 : (grouping.flat ? 2 : 1) * context_tables_per_set;
}

// ---- Tokens

// A magnitude under 16 is its own token. A larger one has a token for its exponent and its second bit, and
// its other bits are extra bits. A level's token has the level's sign.
constexpr int literal_tokens = 16;
constexpr int max_token = 69;

UNDULA_SHARED int token_of(uint32_t magnitude) {
  if (magnitude < literal_tokens) return int(magnitude);
  const int extra = bit_length(magnitude) - 2;
  return 2 * extra + 8 + int(magnitude >> extra);
}

UNDULA_SHARED int signed_token(int32_t level) {
  const int token = token_of(abs(level));
  return level < 0 ? -token : token;
}

UNDULA_SHARED constexpr int extra_bits(int token) { return token < literal_tokens ? 0 : token / 2 - 5; }

UNDULA_SHARED constexpr uint32_t smallest_magnitude(int token) {
  return token < literal_tokens ? token : (2U + token % 2) << extra_bits(token);
}

// A token under this size is short: it takes its extra bits in its own round.
constexpr int short_tokens = 22;

// A token that a table lacks is coded as the escape, and then as token + `max_token` in this many bypass
// bits.
constexpr int escape_bits = 8;

// Escaped and long tokens leave their lanes pending. Their extra bits follow in two rounds, the lowest first.
constexpr int extra_rounds = 2;

UNDULA_SHARED constexpr int bits_in_round(int extra, int round) {
  return clamp(extra - max_bypass_bits * round, 0, max_bypass_bits);
}

// ---- Coefficients

// A block's step is the stream's step times 1, 1.25, 1.5, 1.75, 2, 2.5 and so on, up to 14.
UNDULA_SHARED float step_multiplier(uint32_t code) {
  const uint32_t quarters = (4 + code % 4) << (code / 4);
  return float(quarters) / 4;
}

// Turns a level into its coefficient, in working values.
struct Dequantizer {
  float step;
  float one;   // what a magnitude of 1 stands for, in steps
  float rest;  // what is added to every larger magnitude

  UNDULA_SHARED static Dequantizer of(const Quantization& quantization, float stream_step,
                                      BlockHeader header) {
    return {stream_step * step_multiplier(header.multiplier_code), 1 + float(quantization.centre_one) / 256,
            float(quantization.centre_rest) / 256};
  }

  UNDULA_SHARED float operator()(int32_t level) const {
    const float value = float(level);
    const float magnitude = abs(value);
    return __builtin_copysignf(magnitude > 1 ? magnitude + rest : magnitude * one, value) * step;
  }
};

// ---- Outliers

// The lists that change single samples after the inverse transform, in the order in which they are stored
// and applied. The corners outline the mask of missing samples.
enum List : int { small_corrections, large_corrections, mask_corners, verbatim_samples, list_count };

// A correction moves a sample by a whole number r of units. Its payload is 2 (|r| - 1), plus 1 if r < 0.
constexpr int max_correction_bits = 16;

// With a unit of 2 bounds, a sample just outside the bound would land just inside the other edge, where
// rounding may tip it out again.
constexpr double unit_in_bounds = 1.75;

template <class Sample>
UNDULA_SHARED Sample correction_unit(double bound) {
  return Sample(min(unit_in_bounds * bound, sizeof(Sample) == 4 ? double(__FLT_MAX__) : __DBL_MAX__));
}

template <class Sample>
UNDULA_SHARED Sample corrected(Sample decoded, uint32_t payload, Sample unit) {
  const Sample units = Sample((payload >> 1) + 1);
  return Scaling<Sample>::saturated(fma(payload % 2 == 1 ? -units : units, unit, decoded));
}

UNDULA_SHARED uint64_t sample_bits(float sample) { return bits_as<uint32_t>(sample); }
UNDULA_SHARED uint64_t sample_bits(double sample) { return bits_as<uint64_t>(sample); }

}  // namespace undula::ans
