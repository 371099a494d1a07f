// How the slice stage turns samples into working values, and back.
// Twin: `SliceReader` and `inverse` in reference_cpu/lapped/slices.cpp.
#pragma once

#include "core/lapped/choices.hpp"
#include "gpu/lapped/stages.hpp"
#include "gpu/line.hpp"

namespace undula::gpu {

// The part of a line of the array that one thread takes: 32 samples from `start` on, as far as they lie from
// `begin` up to `end`. `origin` is the address of the line's sample 0.
template <class Sample>
UNDULA_DEVICE ColumnView<Sample> run_of(Sample* origin, int64_t stride, int64_t start, int64_t begin,
                                        int64_t end) {
  return {origin + start * stride, stride, clamp_to_side(begin - start), clamp_to_side(end - start)};
}

// The slow path reads any run. It knows the ends of the line, and tells missing samples from large ones.
template <class Sample>
UNDULA_DEVICE void load_values_slowly(const ColumnView<Sample>& run, const Scaling<Sample>& scaling,
                                      Line& line, uint32_t* flags) {
  constexpr int at_once = 64 / sizeof(Sample);
  uint32_t met = 0;
  const int64_t stride = opaque(run.stride);
  const Sample* at = run.start;
  UNDULA_UNROLL
  for (int first = 0; first < side; first += at_once) {
    Sample samples[at_once];
    UNDULA_UNROLL
    for (int i = 0; i < at_once; ++i, at += stride) samples[i] = run.holds(first + i) ? load_constant(at) : 0;
    UNDULA_UNROLL
    for (int i = 0; i < at_once; ++i) {
      const float value = is_finite(samples[i]) ? scaling.load(samples[i]) : 0;
      met |= is_finite(samples[i]) ? 0U : lapped::met_missing;
      met |= abs(value) >= lapped::too_large ? lapped::met_too_large : 0U;
      line[first + i] = value;
    }
  }
  met = wave_or(met);
  if (lane_index() == 0 && (met & ~*flags) != 0) atomic_or(flags, met);
}

// The fast path reads two whole halves of a run, which start at the given rows from `origin`. `pitch`
// counts bytes. The whole wave makes the call. It returns false if a value may be missing or too large.
template <class Sample>
UNDULA_DEVICE bool load_values_fast(const Sample* origin, int first_row, int second_row, int32_t pitch,
                                    const Scaling<Sample>& scaling, Line& line) {
  constexpr int at_once = 128 / sizeof(Sample);
  pitch = opaque(pitch);  // or the compiler would keep all its multiples in registers
  const auto row = [&](const void* from, int i) {
    return static_cast<const char*>(from) + int64_t(pitch) * i;
  };
  const char* const halves[] = {opaque(row(origin, first_row)), opaque(row(origin, second_row))};
  float sum = 0;
  UNDULA_UNROLL
  for (int first = 0; first < side; first += at_once) {
    Sample samples[at_once];
    UNDULA_UNROLL
    for (int i = first; i < first + at_once; ++i) {
      samples[i - first] =
          load_constant(reinterpret_cast<const Sample*>(row(halves[i / max_overlap], i % max_overlap)));
    }
    UNDULA_UNROLL
    for (int i = first; i < first + at_once; ++i) {
      line[i] = scaling.load(samples[i - first]);
      sum += abs(line[i]);
    }
  }
  return !wave_any(!(sum < lapped::too_large));
}

// The scaling of the inverse slice stage. For working values, it changes nothing.
template <class Sample>
UNDULA_DEVICE Scaling<Sample> output_scaling(const LappedPass& pass, const SliceOutput& output) {
  return Scaling<Sample>::of(output.working_values ? 1 : pass.gate.control->coding.quantization.step);
}

}  // namespace undula::gpu
