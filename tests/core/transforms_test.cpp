// Every backend shares this arithmetic, so parity tests cannot see a fault in it. Here it meets binary64
// matrices that are built from the definitions alone.
#include <gtest/gtest.h>

#include <Eigen/Core>
#include <cmath>
#include <numbers>
#include <random>

#include "core/geometry.hpp"
#include "core/transforms/dct.hpp"
#include "core/transforms/matrices.hpp"
#include "core/transforms/polynomials.hpp"
#include "core/transforms/wavelet.hpp"

namespace undula {
namespace {

using Matrix = Eigen::MatrixXd;
using Line = float[side];
using ScalarDct = Dct<ScalarLanes>;
using ScalarWavelet = Wavelet<ScalarLanes>;

constexpr double ulp_of_one = 0x1p-23;

Matrix cosine_matrix(int n) {
  Matrix matrix(n, n);
  for (int k = 0; k < n; ++k) {
    for (int j = 0; j < n; ++j)
      matrix(k, j) = std::sqrt((k == 0 ? 1.0 : 2.0) / n) * std::cos(std::numbers::pi * (j + 0.5) * k / n);
  }
  return matrix;
}

// About the first and the last of n samples, as often as it takes.
int mirrored(int position, int n) {
  const int within = std::abs(position) % (2 * n - 2);
  return within < n ? within : 2 * n - 2 - within;
}

// One level on the first n of `size` samples, as a convolution with the 9/7 analysis filters.
Matrix wavelet_level(int n, int size) {
  constexpr double low[] = {0.8526986790094, 0.37740285561265, -0.11062440441842, -0.02384946501938,
                            0.037828455506995};
  constexpr double high[] = {0.78848561640566, -0.41809227322221, -0.040689417609558, 0.064538882628938};
  Matrix level = Matrix::Zero(size, size);
  for (int k = 0; k < n / 2; ++k) {
    for (int j = -4; j <= 4; ++j) level(k, mirrored(2 * k + j, n)) += low[std::abs(j)];
    for (int j = -3; j <= 3; ++j) level(n / 2 + k, mirrored(2 * k + 1 + j, n)) += high[std::abs(j)];
  }
  for (int k = n; k < size; ++k) level(k, k) = 1;
  return level;
}

Matrix product(const Matrix& a, const Matrix& b) { return a.lazyProduct(b); }

Matrix wavelet_matrix(int size) {
  Matrix matrix = Matrix::Identity(size, size);
  for (int n = size; n >= 2; n /= 2) matrix = product(wavelet_level(n, size), matrix);
  return matrix;
}

// Column j is what `transform` makes of an impulse at j.
Matrix matrix_of(void (*transform)(Line&), int size) {
  Matrix matrix(size, size);
  for (int j = 0; j < size; ++j) {
    Line line = {};
    line[j] = 1;
    transform(line);
    for (int k = 0; k < size; ++k) matrix(k, j) = line[k];
  }
  return matrix;
}

Matrix short_matrix(const float (*rows)[side], int n) {
  Matrix matrix(n, n);
  for (int input = 0; input < n; ++input) {
    const float* row = rows[LineMatrices::first_row(n) + input];
    for (int output = 0; output < n; ++output) matrix(output, input) = row[output];
    for (int output = n; output < side; ++output) EXPECT_EQ(row[output], 0);
  }
  return matrix;
}

double largest_difference(const Matrix& a, const Matrix& b) {
  return (a - b).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

TEST(SharedDct, IsTheCosineMatrixAndItsTranspose) {
  const Matrix exact = cosine_matrix(side);
  EXPECT_LE(largest_difference(matrix_of(ScalarDct::forward, side), exact), ulp_of_one);
  EXPECT_LE(largest_difference(matrix_of(ScalarDct::inverse, side), exact.transpose()), ulp_of_one);
}

TEST(SharedDct, ShortLinesTakeTheRoundedCosineMatrix) {
  for (int n = 1; n < side; ++n) {
    SCOPED_TRACE(n);
    const Matrix exact = cosine_matrix(n);
    EXPECT_LE(largest_difference(short_matrix(matrices().dct.by_sample, n), exact), ulp_of_one / 4);
    EXPECT_LE(largest_difference(short_matrix(matrices().dct.by_coefficient, n), exact.transpose()),
              ulp_of_one / 4);
  }
}

// By Gram-Schmidt, each step taken twice. Every row starts with a positive number.
Matrix polynomial_matrix(int n) {
  Matrix matrix = Matrix::Zero(n, n);
  for (int k = 0; k < n; ++k) {
    Matrix row(1, n);
    for (int j = 0; j < n; ++j) row(0, j) = k == 0 ? 1 : matrix(k - 1, j) * (n - 1 - 2 * j);
    for (int i = 0; i < 2 * k; ++i) row -= row.cwiseProduct(matrix.row(i % k)).sum() * matrix.row(i % k);
    matrix.row(k) = row / row.norm();
  }
  return matrix;
}

TEST(SharedPolynomials, AreTheRoundedOrthonormalOnesAtEveryLength) {
  for (int n = 1; n <= side; ++n) {
    SCOPED_TRACE(n);
    const Matrix exact = polynomial_matrix(n);
    EXPECT_LE(largest_difference(short_matrix(matrices().polynomial.by_sample, n), exact), ulp_of_one / 4);
    EXPECT_LE(largest_difference(short_matrix(matrices().polynomial.by_coefficient, n), exact.transpose()),
              ulp_of_one / 4);
  }
}

TEST(SharedPolynomials, TheTwoHalvesMakeTheWholeMatrix) {
  const Matrix exact = polynomial_matrix(side);
  EXPECT_LE(largest_difference(matrix_of(Polynomials<ScalarLanes>::forward, side), exact), ulp_of_one / 4);
  EXPECT_LE(largest_difference(matrix_of(Polynomials<ScalarLanes>::inverse, side), exact.transpose()),
            ulp_of_one / 4);
}

// The mirrors take a sample and its mirror image from one pair of sums, and the oracle does not.
TEST(SharedMatrices, AreExactlySymmetric) {
  for (const Basis basis : {Basis::dct, Basis::polynomial}) {
    for (int n = 1; n < side; ++n) {
      Matrix matrix = short_matrix(matrices().of(basis).by_sample, n);
      Matrix mirrored = matrix.rowwise().reverse();
      for (int k = 1; k < n; k += 2) mirrored.row(k) *= -1;
      EXPECT_EQ(largest_difference(matrix, mirrored), 0) << n;
    }
  }
}

// `stride` is 1, 32 or 1,024.
void transform_lines(std::vector<float>& cube, int stride, void (*transform)(Line&)) {
  for (int number = 0; number < block_lines; ++number) {
    const int first = number / stride * stride * side + number % stride;
    Line line;
    for (int i = 0; i < side; ++i) line[i] = cube[first + i * stride];
    transform(line);
    for (int i = 0; i < side; ++i) cube[first + i * stride] = line[i];
  }
}

TEST(SharedDct, ACubeOfNoiseReturnsAt128Decibels) {
  std::mt19937 random(1);
  std::vector<float> noise(block_samples);
  for (float& sample : noise) sample = float(int32_t(random())) * 0x1p-31F;
  std::vector<float> cube = noise;
  for (const int stride : {side, 1, block_lines}) transform_lines(cube, stride, ScalarDct::forward);
  for (const int stride : {block_lines, 1, side}) transform_lines(cube, stride, ScalarDct::inverse);
  double energy = 0, error = 0;
  for (int i = 0; i < block_samples; ++i) {
    energy += std::pow(double(noise[i]), 2);
    error += std::pow(double(noise[i]) - cube[i], 2);
  }
  EXPECT_GE(10 * std::log10(energy / error), 128);
}

template <int Size>
void expect_the_filters_and_their_inverse() {
  SCOPED_TRACE(Size);
  const Matrix exact = wavelet_matrix(Size);
  const Matrix inverse = matrix_of(ScalarWavelet::inverse<Size, side>, Size);
  EXPECT_LE(largest_difference(matrix_of(ScalarWavelet::forward<Size, side>, Size), exact), 8 * ulp_of_one);
  EXPECT_LE(largest_difference(product(exact, inverse), Matrix::Identity(Size, Size)), 8 * ulp_of_one);
}

TEST(SharedWavelet, LiftingIsTheFilterBank) {
  expect_the_filters_and_their_inverse<2>();
  expect_the_filters_and_their_inverse<4>();
  expect_the_filters_and_their_inverse<8>();
  expect_the_filters_and_their_inverse<16>();
  expect_the_filters_and_their_inverse<side>();
}

// The GPU skips a plane whose energy is too small for any coefficient to reach a step, by this bound.
TEST(SharedWavelet, NoAnalysisFunctionIsLongerThanTheGpuAssumes) {
  const Matrix analysis = matrix_of(ScalarWavelet::forward<side, side>, side);
  for (int k = 0; k < side; ++k) EXPECT_LE(analysis.row(k).norm(), 1.174) << "coefficient " << k;
}

}  // namespace
}  // namespace undula
