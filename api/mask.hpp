// The mask of a whole array's missing samples, as docs/format.md defines it.
//
// A row is the list of its edges, which are the places where live and missing samples take turns. It either
// repeats the row of the plane before, or its edges are coded as offsets from those of the row before, as in
// a fax. So a smooth outline takes one or two bits for an edge.
#pragma once

#include <array>
#include <vector>

#include "core/header.hpp"

namespace undula::api {

// The edges of a row are in rising order, and the samples before the first are live.
using Edges = std::vector<uint64_t>;

// An adaptive binary arithmetic coder, which either writes or reads.
class BitCoder {
 public:
  // The probability that the next bit is a one, in 65,536ths.
  struct Probability {
    uint16_t of_one = 32768;
  };

  BitCoder() = default;
  explicit BitCoder(Bytes input);

  // A writer returns `bit`. A reader ignores it, and returns what it reads.
  bool code(Probability& probability, bool bit);
  // Ends the writing, with whole words.
  std::vector<std::byte> finish();

 private:
  void shift();

  bool reads_ = false;
  Bytes input_;
  std::vector<std::byte> output_;
  uint32_t low_ = 0, high_ = UINT32_MAX, value_ = 0;
};

// Codes the rows of one mask in their order.
class MaskCoder {
 public:
  MaskCoder(const Shape& shape, BitCoder bits);

  uint64_t row_length() const { return row_length_; }
  uint64_t rows_done() const { return rows_done_; }
  const Edges& last_row() const { return last_row_; }

  // A reader ignores `row`, and leaves what it reads in `last_row`.
  void code_row(const Edges& row = {});
  std::vector<std::byte> finish() { return bits_.finish(); }

 private:
  static constexpr int max_offset_bits = 58;
  struct OffsetProbabilities {
    std::array<BitCoder::Probability, max_offset_bits> longer, digit;
  };

  uint64_t code_edge(OffsetProbabilities& probabilities, uint64_t predicted, uint64_t edge);
  void code_edges(const Edges& row);

  BitCoder bits_;
  uint64_t row_length_ = 1, plane_rows_ = 1, rows_done_ = 0;
  bool has_planes_ = false, repeated_ = false;
  Edges last_row_, new_row_;
  std::vector<Edges> last_plane_;
  std::array<BitCoder::Probability, 2> repeats_;
  std::array<OffsetProbabilities, 4> offsets_;
};

}  // namespace undula::api
