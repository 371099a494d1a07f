#include "cvx/transform.hpp"

#include <cstring>
#include <span>

#include "core/transforms/wavelet.hpp"

namespace undula::cvx {
namespace {

// The transform takes four lines at a time, which every processor does in one instruction. The format asks
// for no exact bits, so nothing is fused, and a processor without fused multiply-adds loses no speed.
struct FourLanes {
  using Lane = float __attribute__((vector_size(16)));
  static constexpr int count = 4;
  static Lane add(Lane a, Lane b) { return a + b; }
  static Lane scale(Lane a, float factor) { return a * factor; }
  static Lane scale_add(Lane a, float factor, Lane b) { return a * factor + b; }
};

using Lane = FourLanes::Lane;

template <int N, bool Forward>
[[gnu::noinline]] void transform_line(Lane (&line)[N]) {
  if constexpr (Forward) {
    Wavelet<FourLanes>::forward<N>(line);
  } else {
    Wavelet<FourLanes>::inverse<N>(line);
  }
}

template <int N, bool Forward>
void transform_four_rows(float* rows) {
  Lane line[N];
  for (int i = 0; i < N; ++i) line[i] = Lane{rows[i], rows[N + i], rows[2 * N + i], rows[3 * N + i]};
  transform_line<N, Forward>(line);
  for (int i = 0; i < N; i += FourLanes::count) {
    UNDULA_UNROLL
    for (int row = 0; row < FourLanes::count; ++row) {
      const Lane four = {line[i][row], line[i + 1][row], line[i + 2][row], line[i + 3][row]};
      std::memcpy(rows + row * N + i, &four, sizeof four);
    }
  }
}

// Samples that lie a power of two apart evict each other from the cache, so each pass takes `Lanes` vectors
// of neighbouring columns.
template <int N, bool Forward, int Lanes>
void transform_columns(float* columns, size_t stride) {
  for (size_t x = 0; x < stride; x += Lanes * FourLanes::count) {
    Lane lines[Lanes][N];
    const auto each_lane = [&](auto copy) {
      for (int i = 0; i < N; ++i) {
        UNDULA_UNROLL
        for (int k = 0; k < Lanes; ++k) copy(lines[k][i], columns + i * stride + x + k * FourLanes::count);
      }
    };
    each_lane([](Lane& lane, const float* samples) { std::memcpy(&lane, samples, sizeof lane); });
    for (auto& line : lines) transform_line<N, Forward>(line);
    each_lane([](const Lane& lane, float* samples) { std::memcpy(samples, &lane, sizeof lane); });
  }
}

// Transforms all lines of `length` samples that lie `stride` apart. It doubles N until that is the length.
template <bool Forward, int N = 8>
void transform_lines(std::span<float> block, int64_t length, size_t stride) {
  if (length != N) {
    if constexpr (N < 256) transform_lines<Forward, 2 * N>(block, length, stride);
    return;
  }
  for (size_t start = 0; start < block.size(); start += N * max<size_t>(stride, FourLanes::count)) {
    if (stride == 1) {
      transform_four_rows<N, Forward>(&block[start]);
    } else if (stride == 8) {
      transform_columns<N, Forward, 2>(&block[start], stride);
    } else {
      transform_columns<N, Forward, 4>(&block[start], stride);
    }
  }
}

// The axes commute, so the inverse takes them in the same order.
template <bool Forward>
void transform_block(Triple sides, float* samples) {
  const auto plane = size_t(sides.y * sides.x);
  const std::span block(samples, sides.z * plane);
  transform_lines<Forward>(block, sides.x, 1);
  transform_lines<Forward>(block, sides.y, sides.x);
  transform_lines<Forward>(block, sides.z, plane);
}

}  // namespace

void forward_transform(Triple sides, float* block) { transform_block<true>(sides, block); }
void inverse_transform(Triple sides, float* block) { transform_block<false>(sides, block); }

}  // namespace undula::cvx
