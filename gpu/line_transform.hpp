// The transform of one line, which a thread holds in registers. Twin: reference_cpu/transform.cpp.
#pragma once

#include "core/transforms/extrapolation.hpp"
#include "core/transforms/polynomials.hpp"
#include "gpu/packed_transforms.hpp"
#include "gpu/short_lines.hpp"

namespace undula::gpu {

// How the lines of a block are transformed. The compiler drops whatever constant fields rule out.
struct LineTransform {
  int rank;
  Basis basis;
  bool has_short_lines = false;        // false for a whole block, and for a transform that pads its lines
  const Matrices* matrices = nullptr;  // for the short lines
  bool has_missing = false;            // whether a NaN stands for a missing sample, in the forward direction

  UNDULA_DEVICE bool is_short(int length) const { return has_short_lines && length < side; }

  UNDULA_DEVICE void forward(Line& line) const {
    if (basis == Basis::dct) return LineDct::forward(line);
    if (basis == Basis::polynomial) return Polynomials<ScalarLanes>::forward(line);
    if (packs_floats()) return PackedWavelet::forward(line);
    Wavelet<ScalarLanes>::forward<side>(line);
  }

  UNDULA_DEVICE void inverse(Line& line) const {
    if (basis == Basis::dct) return LineDct::inverse(line);
    if (basis == Basis::polynomial) return Polynomials<ScalarLanes>::inverse(line);
    if (packs_floats()) return PackedWavelet::inverse(line);
    Wavelet<ScalarLanes>::inverse<side>(line);
  }
};

// The line holds zeros past `length`, both before and after this call.
UNDULA_DEVICE void fill_missing(Line& line, int length, Basis basis) {
  Extrapolator forward = {.parabolic = basis == Basis::polynomial};
  Extrapolator backward = forward;
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) line[i] = forward(i < length ? line[i] : __builtin_nanf(""));
  UNDULA_UNROLL
  for (int i = side - 1; i >= 0; --i) {
    const float value = backward(line[i]);
    line[i] = i < length ? value : 0.0F;
  }
}

enum class Into { lds, registers };

// Transforms a line, and leaves the result where `result` says. A short line must also stand in `in_lds`, for
// the zeros past its length. If no line of the wave is short, a result in registers leaves LDS untouched.
template <Direction Way, int Stride>
UNDULA_DEVICE void transform_line(LdsLine<Stride> in_lds, const LineTransform& transform, int length,
                                  Into result, Line& line) {
  constexpr bool forward = Way == Direction::forward;
  if (forward && transform.has_missing) fill_missing(line, length, transform.basis);
  const bool is_short = transform.is_short(length);
  const bool any_short = transform.has_short_lines && wave_any(is_short);
  if (any_short && forward)
    forward_by_matrix(in_lds, transform.matrices->of(transform.basis), is_short ? length : 0, line);
  if (any_short && !forward)
    inverse_by_matrix(in_lds, transform.matrices->of(transform.basis), is_short ? length : 0, line);
  if (!any_short || wave_any(!is_short)) forward ? transform.forward(line) : transform.inverse(line);
  if (result == Into::lds && !is_short) in_lds.write(line);
  if (result == Into::registers && is_short) gather(line, in_lds);
}

}  // namespace undula::gpu
