#include "reference_cpu/cvx/transform.hpp"

#include <cstring>
#include <span>

#include "core/wavelet.hpp"

namespace undula::cvx {
namespace {

// Four lines at a time, which every processor does in one instruction. The format asks for no exact bits, so
// nothing is fused, and a processor without fused multiply-adds loses no speed.
struct FourLanes {
  using Lane = float __attribute__((vector_size(16)));
  static constexpr int count = 4;
  static Lane add(Lane a, Lane b) { return a + b; }
  static Lane scale(Lane a, float factor) { return a * factor; }
  static Lane scale_add(Lane a, float factor, Lane b) { return a * factor + b; }
};

using Lane = FourLanes::Lane;

template <int N, bool Forward>
[[gnu::noinline]] void change(Lane (&line)[N]) {
  if constexpr (Forward) {
    Wavelet<FourLanes>::forward<N>(line);
  } else {
    Wavelet<FourLanes>::inverse<N>(line);
  }
}

template <int N, bool Forward>
void change_four_rows(float* rows) {
  Lane line[N];
  for (int i = 0; i < N; ++i) line[i] = Lane{rows[i], rows[N + i], rows[2 * N + i], rows[3 * N + i]};
  change<N, Forward>(line);
  for (int row = 0; row < FourLanes::count; ++row, rows += N) {
    for (int i = 0; i < N; i += FourLanes::count) {
      const Lane four = {line[i][row], line[i + 1][row], line[i + 2][row], line[i + 3][row]};
      std::memcpy(rows + i, &four, sizeof four);
    }
  }
}

template <int N, bool Forward>
void change_four_columns(float* columns, size_t stride) {
  Lane line[N];
  for (int i = 0; i < N; ++i) std::memcpy(&line[i], columns + i * stride, sizeof(Lane));
  change<N, Forward>(line);
  for (int i = 0; i < N; ++i) std::memcpy(columns + i * stride, &line[i], sizeof(Lane));
}

// All lines of `length` samples, `stride` apart.
template <bool Forward, int N = 8>
void change_lines(std::span<float> block, int64_t length, size_t stride) {
  if (length != N) {
    if constexpr (N < 256) change_lines<Forward, 2 * N>(block, length, stride);
    return;
  }
  for (size_t start = 0; start < block.size(); start += N * greater<size_t>(stride, FourLanes::count)) {
    if (stride == 1) {
      change_four_rows<N, Forward>(&block[start]);
      continue;
    }
    for (size_t x = 0; x < stride; x += FourLanes::count)
      change_four_columns<N, Forward>(&block[start + x], stride);
  }
}

// The axes commute, so the inverse takes them in the same order.
template <bool Forward>
void change_block(Triple sides, float* samples) {
  const auto plane = size_t(sides.y * sides.x);
  const std::span block(samples, sides.z * plane);
  change_lines<Forward>(block, sides.x, 1);
  change_lines<Forward>(block, sides.y, sides.x);
  change_lines<Forward>(block, sides.z, plane);
}

}  // namespace

void forward_transform(Triple sides, float* block) { change_block<true>(sides, block); }
void inverse_transform(Triple sides, float* block) { change_block<false>(sides, block); }

}  // namespace undula::cvx
