// The end of the inverse slice stage: a thread stores the 32 samples of its column that lie around a
// face along y, or adds their correlation to an image.
// Twins: `inverse` in reference_cpu/lapped/slices.cpp, and cpu_pipeline/correlation.cpp.
#pragma once

#include "gpu/lapped/lines.hpp"
#include "gpu/lapped/samples.hpp"
#include "gpu/lapped/spectra.hpp"

namespace undula::gpu {

// The rows of a window that the fast path writes 16 at a time, without a test for each.
struct FastRows {
  lapped::Span halves;         // the halves of tiles that the window has whole
  lapped::Span faces;          // the faces beside which it has each half either whole or not at all
  int32_t pitch, other_pitch;  // in bytes, of the window and of the field that it is correlated with

  static FastRows of(const Field& window, const Field& other) {
    const auto first = uint32_t(divide_up<int64_t>(window.begin.y, max_overlap));
    const auto end = uint32_t(window.end.y / max_overlap);
    if (!is_narrow(window.stride.y) || !is_narrow(other.stride.y) || first >= end) return {};
    const uint32_t first_face = (first + (window.begin.y % max_overlap == 0 ? 1 : 2)) / 2;
    const uint32_t end_face = (end + (window.end.y % max_overlap == 0 ? 2 : 1)) / 2;
    return {{first, end},
            {first_face, max(first_face, end_face)},
            int32_t(window.stride.y * sample_bytes(window.type)),
            int32_t(other.stride.y * sample_bytes(window.type))};
  }
};

// The addresses that row 0 of a column would have.
template <class Sample>
struct OutputColumn {
  Sample* own;
  const Sample* other;  // only in a correlation
};

template <class Sample>
struct FaceWriter {
  const Field& window;
  const FastRows& fast_rows;
  const Scaling<Sample>& scaling;
  const OutputColumn<Sample>& column;
  int face;

  UNDULA_DEVICE void store(const Line& line) const {
    if (!is_fast()) return store_any_column(run(), [&](int y) { return scaling.store(line[y]); });
    if (fast_rows.halves.holds(2 * face - 1)) store_half(column.own + start() * window.stride.y, line);
    if (fast_rows.halves.holds(2 * face))
      store_half(column.own + (start() + max_overlap) * window.stride.y, line + max_overlap);
  }

  UNDULA_DEVICE void correlate(const Correlation& correlation, const Line& line) const {
    if (!is_fast()) return correlate_slowly(correlation, line);
    const auto weight = Sample(correlation.weight);
    if (fast_rows.halves.holds(2 * face - 1)) correlate_half(int(start()), weight, line);
    if (fast_rows.halves.holds(2 * face)) correlate_half(side * face, weight, line + max_overlap);
  }

  // Each lane asks for one row of both fields, at its team's first column.
  UNDULA_DEVICE void prefetch_rows() const {
    const int y = int(start()) + team_lane();
    if (!fast_rows.halves.holds(uint32_t(y) / max_overlap)) return;
    prefetch(row_below(column.own - team_lane(), fast_rows.pitch, y));
    prefetch(row_below(column.other - team_lane(), fast_rows.other_pitch, y));
  }

 private:
  UNDULA_DEVICE int64_t start() const { return int64_t(side) * face - max_overlap; }

  UNDULA_DEVICE ColumnView<Sample> run() const {
    return run_of(column.own, window.stride.y, start(), window.begin.y, window.end.y);
  }

  // Working values stay under 2^47, so only a huge step can take a sample out of range.
  UNDULA_DEVICE bool is_fast() const { return fast_rows.faces.holds(face) && scaling.up < Sample(0x1p64); }
  UNDULA_DEVICE Sample sample_in_range(float value) const {
    return fma(Sample(value), scaling.up, Sample(0));
  }

  template <class T>
  UNDULA_DEVICE static T* row_below(T* first, int32_t pitch, int rows) {
    using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
    return reinterpret_cast<T*>(reinterpret_cast<Byte*>(first) + int64_t(pitch) * rows);
  }

  // Here and below, pitches and addresses are opaque, or the compiler would keep the address of every row in
  // registers.
  UNDULA_DEVICE void store_half(Sample* first_row, const float* values) const {
    const int32_t pitch = opaque(fast_rows.pitch);
    first_row = opaque(first_row);
    UNDULA_UNROLL
    for (int y = 0; y < max_overlap; ++y)
      store_streaming(row_below(first_row, pitch, y), sample_in_range(values[y]));
  }

  // The loads of several rows go out before any is waited for.
  UNDULA_DEVICE void correlate_half(int first_row, Sample weight, const float* values) const {
    constexpr int at_once = 32 / sizeof(Sample);
    const int32_t pitch = opaque(fast_rows.pitch);
    const int32_t other_pitch = opaque(fast_rows.other_pitch);
    Sample* image = row_below(column.own, pitch, first_row);
    const Sample* other = row_below(column.other, other_pitch, first_row);
    UNDULA_UNROLL
    for (int first = 0; first < max_overlap; first += at_once) {
      Sample sums[at_once], factors[at_once];
      image = opaque(image);
      other = opaque(other);
      UNDULA_UNROLL
      for (int i = 0; i < at_once; ++i) {
        sums[i] = load_streaming(row_below(image, pitch, i));
        factors[i] = load_streaming(row_below(other, other_pitch, i));
      }
      image = opaque(image);
      UNDULA_UNROLL
      for (int i = 0; i < at_once; ++i) {
        store_streaming(row_below(image, pitch, i),
                        correlated(sums[i], weight, sample_in_range(values[first + i]), factors[i]));
      }
      image = row_below(image, pitch, at_once);
      other = row_below(other, other_pitch, at_once);
    }
  }

  // The slow path tests each row. It loads fewer at a time, or the fast path would spill its registers.
  UNDULA_DEVICE void correlate_slowly(const Correlation& correlation, const Line& line) const {
    constexpr int at_once = 16 / sizeof(Sample);
    const ColumnView<Sample> image = run();
    const int64_t stride = opaque(image.stride);
    const int64_t other_stride = opaque(correlation.other.stride.y);
    const Sample* other = column.other + start() * correlation.other.stride.y;
    Sample* at = image.start;
    UNDULA_UNROLL
    for (int first = 0; first < side; first += at_once, at += at_once * stride) {
      Sample sums[at_once] = {};
      Sample factors[at_once] = {};
      UNDULA_UNROLL
      for (int i = 0; i < at_once; ++i, other += other_stride) {
        if (!image.holds(first + i)) continue;
        sums[i] = load_streaming(at + i * stride);
        factors[i] = load_streaming(other);
      }
      UNDULA_UNROLL
      for (int i = 0; i < at_once; ++i) {
        const Sample sum =
            correlated(sums[i], Sample(correlation.weight), scaling.store(line[first + i]), factors[i]);
        if (image.holds(first + i)) store_streaming(at + i * stride, sum);
      }
    }
  }
};

}  // namespace undula::gpu
