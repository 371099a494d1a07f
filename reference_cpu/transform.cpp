#include "reference_cpu/transform.hpp"

#include <algorithm>
#include <cmath>

#include "core/transforms/dct.hpp"
#include "core/transforms/extrapolation.hpp"
#include "core/transforms/matrices.hpp"
#include "core/transforms/polynomials.hpp"
#include "core/transforms/wavelet.hpp"

namespace undula::reference {
namespace {

enum class Axis { y, x, z };

void forward_by_matrix(Line& line, int length, const LineMatrices& matrix) {
  Line sums = {};
  for (int j = 0; j < length; ++j) {
    const float* row = matrix.by_sample[LineMatrices::first_row(length) + j];
    for (int k = 0; k < length; ++k) sums[k] = fma(line[j], row[k], sums[k]);
  }
  std::copy_n(sums, side, line);
}

void inverse_by_matrix(Line& line, int length, const LineMatrices& matrix) {
  Line sums[2] = {};
  for (int k = 0; k < length; ++k) {
    const float* row = matrix.by_coefficient[LineMatrices::first_row(length) + k];
    for (int j = 0; j < length; ++j) sums[k % 2][j] = fma(line[k], row[j], sums[k % 2][j]);
  }
  for (int j = 0; j < length; ++j) line[j] = sums[0][j] + sums[1][j];
}

void inverse_line(Line& line, int length, Basis basis) {
  if (length < side) return inverse_by_matrix(line, length, matrices().of(basis));
  switch (basis) {
    case Basis::padded_wavelet:
    case Basis::wavelet:
      return Wavelet<ScalarLanes>::inverse<side>(line);
    case Basis::dct:
      return Dct<ScalarLanes>::inverse(line);
    case Basis::polynomial:
      return Polynomials<ScalarLanes>::inverse(line);
  }
}

void fill_missing(Line& line, int length, Basis basis) {
  Extrapolator forward = {.parabolic = basis == Basis::polynomial};
  Extrapolator backward = forward;
  for (int i = 0; i < side; ++i) line[i] = forward(i < length ? line[i] : __builtin_nanf(""));
  for (int i = side - 1; i >= 0; --i) line[i] = backward(line[i]);
}

// A line is named by the two other coordinates (a, b), the slower one first.
float& sample(Cube<float>& block, Axis axis, int a, int b, int i) {
  return axis == Axis::y ? block.at[a][i][b] : axis == Axis::x ? block.at[a][b][i] : block.at[i][a][b];
}

int line_length(const BlockShape& shape, Axis axis, int a, int b) {
  const auto holds = [&](int i) {
    return axis == Axis::y   ? shape.holds(a, i, b)
           : axis == Axis::x ? shape.holds(a, b, i)
                             : shape.holds(i, a, b);
  };
  int length = side;
  while (length > 0 && !holds(length - 1)) --length;
  return length;
}

// Calls change(line, length) for each line along one axis.
template <Axis Along, class Change>
void change_lines(const BlockShape& shape, Basis basis, Cube<float>& block, Change change) {
  for (int a = 0; a < side; ++a) {
    for (int b = 0; b < side; ++b) {
      const int length = pads_lines(basis) ? side : line_length(shape, Along, a, b);
      if (length == 0) continue;
      Line line;
      for (int i = 0; i < side; ++i) line[i] = sample(block, Along, a, b, i);
      change(line, length);
      for (int i = 0; i < length; ++i) sample(block, Along, a, b, i) = line[i];
    }
  }
}

}  // namespace

void forward_line(Line& line, int length, Basis basis) {
  if (length < side) return forward_by_matrix(line, length, matrices().of(basis));
  switch (basis) {
    case Basis::padded_wavelet:
    case Basis::wavelet:
      return Wavelet<ScalarLanes>::forward<side>(line);
    case Basis::dct:
      return Dct<ScalarLanes>::forward(line);
    case Basis::polynomial:
      return Polynomials<ScalarLanes>::forward(line);
  }
}

void forward_transform(const BlockShape& shape, Basis basis, Cube<float>& block, bool has_missing) {
  const auto change = [&](Line& line, int length) {
    if (has_missing) fill_missing(line, length, basis);
    forward_line(line, length, basis);
  };
  if (shape.rank() >= 2) change_lines<Axis::y>(shape, basis, block, change);
  change_lines<Axis::x>(shape, basis, block, change);
  if (shape.rank() == 3) change_lines<Axis::z>(shape, basis, block, change);
  if (!has_missing) return;
  for (float& value : block.all()) value = std::isnan(value) ? 0 : value;
}

void inverse_transform(const BlockShape& shape, Basis basis, Cube<float>& block) {
  const auto change = [&](Line& line, int length) { inverse_line(line, length, basis); };
  if (shape.rank() == 3) change_lines<Axis::z>(shape, basis, block, change);
  change_lines<Axis::x>(shape, basis, block, change);
  if (shape.rank() >= 2) change_lines<Axis::y>(shape, basis, block, change);
}

}  // namespace undula::reference
