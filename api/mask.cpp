#include "api/mask.hpp"

#include <algorithm>
#include <bit>

#include "core/failure.hpp"

namespace undula::api {
namespace {

// Shorter rows, such as the components of a vector, are joined with the axis before them.
constexpr uint64_t least_row_length = 16;
// After each bit, its probability moves toward certainty by 2^-adaptation of the distance.
constexpr int adaptation = 4;

[[noreturn]] void refuse_mask() { damaged("its mask of missing samples is malformed"); }

}  // namespace

BitCoder::BitCoder(Bytes input) : reads_(true), input_(input) {
  for (int byte = 0; byte < 4; ++byte) shift();
}

// Moves the highest byte out of the interval.
void BitCoder::shift() {
  if (reads_) {
    if (input_.empty()) refuse_mask();
    value_ = value_ << 8 | uint32_t(input_.front());
    input_ = input_.subspan(1);
  } else {
    output_.push_back(std::byte(low_ >> 24));
  }
  low_ <<= 8;
  high_ = high_ << 8 | 0xFF;
}

bool BitCoder::code(Probability& probability, bool bit) {
  const uint32_t middle = low_ + uint32_t(uint64_t(high_ - low_) * probability.of_one >> 16);
  if (reads_) bit = value_ <= middle;
  if (bit) {
    high_ = middle;
    probability.of_one += (65536 - probability.of_one) >> adaptation;
  } else {
    low_ = middle + 1;
    probability.of_one -= probability.of_one >> adaptation;
  }
  while (low_ >> 24 == high_ >> 24) shift();
  return bit;
}

std::vector<std::byte> BitCoder::finish() {
  for (int byte = 0; byte < 4; ++byte) shift();
  output_.resize(4 * words_for(output_.size()));
  return std::move(output_);
}

MaskCoder::MaskCoder(const Shape& shape, BitCoder bits) : bits_(std::move(bits)) {
  int axis = shape.axes;
  while (axis > 0 && row_length_ < least_row_length) row_length_ *= shape.extent[--axis];
  while (axis > 0 && plane_rows_ == 1) plane_rows_ = shape.extent[--axis];
  has_planes_ = sample_count(shape) > row_length_ * plane_rows_;
}

// The offset is folded to 0, -1, 1, -2, ... and takes an Elias gamma code.
uint64_t MaskCoder::code_edge(OffsetProbabilities& probabilities, uint64_t predicted, uint64_t edge) {
  const uint64_t wanted = edge >= predicted ? 2 * (edge - predicted) : 2 * (predicted - edge) - 1;
  int length = 0;
  while (bits_.code(probabilities.longer[length], length < int(std::bit_width(wanted)))) {
    if (++length == max_offset_bits) refuse_mask();
  }
  uint64_t folded = length > 0 ? 1 : 0;
  for (int digit = length - 2; digit >= 0; --digit)
    folded = 2 * folded + (bits_.code(probabilities.digit[digit], (wanted >> digit & 1) != 0) ? 1 : 0);
  return folded % 2 == 0 ? predicted + folded / 2 : predicted - (folded + 1) / 2;
}

// An edge at the row's length ends the list. Each is predicted by the first edge of the row before that has
// its direction and could take its place.
void MaskCoder::code_edges(const Edges& row) {
  new_row_.clear();
  size_t above = 0;
  for (uint64_t least = 0;; least = new_row_.back() + 1) {
    const size_t number = new_row_.size();
    while (above < last_row_.size() && last_row_[above] < least) ++above;
    const size_t match = above + (above + number) % 2;
    const bool has_match = match < last_row_.size();
    const uint64_t edge =
        code_edge(offsets_[number % 2 + (has_match ? 0 : 2)], has_match ? last_row_[match] : row_length_,
                  number < row.size() ? row[number] : row_length_);
    if (edge < least || edge > row_length_) refuse_mask();
    if (edge == row_length_) break;
    new_row_.push_back(edge);
  }
  last_row_.swap(new_row_);
}

void MaskCoder::code_row(const Edges& row) {
  const uint64_t place = rows_done_ % plane_rows_;
  if (rows_done_++ < plane_rows_) {
    code_edges(row);
    if (has_planes_) last_plane_.push_back(last_row_);
    return;
  }
  repeated_ = bits_.code(repeats_[repeated_ ? 1 : 0], row == last_plane_[place]);
  if (repeated_) {
    last_row_ = last_plane_[place];
  } else {
    code_edges(row);
    last_plane_[place] = last_row_;
  }
}

}  // namespace undula::api
