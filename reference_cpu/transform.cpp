#include "reference_cpu/transform.hpp"

#include <algorithm>
#include <cmath>

#include "core/dct.hpp"
#include "core/gaps.hpp"
#include "core/matrices.hpp"
#include "core/polynomials.hpp"
#include "core/wavelet.hpp"

namespace undula::reference {
namespace {

using Line = float[side];
enum class Axis { y, x, z };

void forward_by_matrix(Line& line, int length, const LineMatrices& matrix) {
  Line sums = {};
  for (int j = 0; j < length; ++j) {
    const float* row = matrix.by_sample[LineMatrices::first_row(length) + j];
    for (int k = 0; k < length; ++k) sums[k] = fused(line[j], row[k], sums[k]);
  }
  std::copy_n(sums, side, line);
}

void inverse_by_matrix(Line& line, int length, const LineMatrices& matrix) {
  Line sums[2] = {};
  for (int k = 0; k < length; ++k) {
    const float* row = matrix.by_coefficient[LineMatrices::first_row(length) + k];
    for (int j = 0; j < length; ++j) sums[k % 2][j] = fused(line[k], row[j], sums[k % 2][j]);
  }
  for (int j = 0; j < length; ++j) line[j] = sums[0][j] + sums[1][j];
}

void forward_line(Line& line, int length, Basis basis) {
  if (length < side) return forward_by_matrix(line, length, matrices().of(basis));
  if (basis == Basis::dct) return Dct<ScalarLanes>::forward(line);
  if (basis == Basis::polynomial) return Polynomials<ScalarLanes>::forward(line);
  Wavelet<ScalarLanes>::forward<side>(line);
}

void inverse_line(Line& line, int length, Basis basis) {
  if (length < side) return inverse_by_matrix(line, length, matrices().of(basis));
  if (basis == Basis::dct) return Dct<ScalarLanes>::inverse(line);
  if (basis == Basis::polynomial) return Polynomials<ScalarLanes>::inverse(line);
  Wavelet<ScalarLanes>::inverse<side>(line);
}

void fill_line(Line& line, int length, Basis basis) {
  GapFiller forward = {basis == Basis::polynomial};
  GapFiller backward = forward;
  for (int i = 0; i < side; ++i) line[i] = forward(i < length ? line[i] : __builtin_nanf(""));
  for (int i = side - 1; i >= 0; --i) line[i] = backward(line[i]);
}

// (a, b) are the two other coordinates, the slower first.
int line_length(const BlockShape& shape, Axis axis, int a, int b) {
  if (axis == Axis::y) return shape.slice[a].column_length(b);
  if (axis == Axis::x) return shape.slice[a].row_length(b);
  return shape.holds(0, a, b) ? shape.slices : 0;
}

float& sample(Cube<float>& block, Axis axis, int a, int b, int i) {
  return axis == Axis::y ? block.at[a][i][b] : axis == Axis::x ? block.at[a][b][i] : block.at[i][a][b];
}

template <Axis Along, class Change>
void change_lines(const BlockShape& shape, Basis basis, Cube<float>& block, Change change) {
  for (int a = 0; a < side; ++a) {
    for (int b = 0; b < side; ++b) {
      const int length = basis == Basis::padded_wavelet ? side : line_length(shape, Along, a, b);
      if (length == 0) continue;
      Line line;
      for (int i = 0; i < side; ++i) line[i] = sample(block, Along, a, b, i);
      change(line, length);
      for (int i = 0; i < length; ++i) sample(block, Along, a, b, i) = line[i];
    }
  }
}

}  // namespace

void forward_transform(const BlockShape& shape, Basis basis, Cube<float>& block, bool fill_gaps) {
  const auto change = [&](Line& line, int length) {
    if (fill_gaps) fill_line(line, length, basis);
    forward_line(line, length, basis);
  };
  if (shape.rank >= 2) change_lines<Axis::y>(shape, basis, block, change);
  change_lines<Axis::x>(shape, basis, block, change);
  if (shape.rank == 3) change_lines<Axis::z>(shape, basis, block, change);
  if (!fill_gaps) return;
  for (float& value : block.all()) value = std::isnan(value) ? 0 : value;
}

void inverse_transform(const BlockShape& shape, Basis basis, Cube<float>& block) {
  const auto change = [&](Line& line, int length) { inverse_line(line, length, basis); };
  if (shape.rank == 3) change_lines<Axis::z>(shape, basis, block, change);
  change_lines<Axis::x>(shape, basis, block, change);
  if (shape.rank >= 2) change_lines<Axis::y>(shape, basis, block, change);
}

}  // namespace undula::reference
