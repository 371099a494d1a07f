// The 9/7 wavelet by lifting, mirrored about the first and last sample, down to length 2. One level is
//
//   low[k]  = sum over j = -4..4 of L[|j|] x[2k + j]        at position k
//   high[k] = sum over j = -3..3 of H[|j|] x[2k + 1 + j]    at position n/2 + k
//   L = 0.8526986790094, 0.37740285561265, -0.11062440441842, -0.02384946501938, 0.037828455506995
//   H = 0.78848561640566, -0.41809227322221, -0.040689417609558, 0.064538882628938
#pragma once

#include "core/transforms/halves.hpp"

namespace undula {

template <class Lanes>
struct Wavelet {
  using Lane = typename Lanes::Lane;

  // Transforms line[0 .. N - 1] in place.
  template <int N, int Size>
  UNDULA_SHARED static void forward(Lane (&line)[Size]) {
    Lane even[N / 2];
    Lane odd[N / 2];
    deinterleave(line, even, odd);
    lift_all<false, 0>(even, odd);
    UNDULA_UNROLL
    for (int k = 0; k < N / 2; ++k) {
      line[k] = Lanes::scale(even[k], gain);
      line[N / 2 + k] = Lanes::scale(odd[k], inverse_gain);
    }
    if constexpr (N > 2) forward<N / 2>(line);
  }

  template <int N, int Size>
  UNDULA_SHARED static void inverse(Lane (&line)[Size]) {
    if constexpr (N > 2) inverse<N / 2>(line);
    Lane even[N / 2];
    Lane odd[N / 2];
    UNDULA_UNROLL
    for (int k = 0; k < N / 2; ++k) {
      even[k] = Lanes::scale(line[k], inverse_gain);
      odd[k] = Lanes::scale(line[N / 2 + k], gain);
    }
    lift_all<true, 0>(even, odd);
    interleave(even, odd, line);
  }

  static constexpr float gain = 1.149604398860241F;
  static constexpr float inverse_gain = float(1 / 1.149604398860241);

  // One of a level's four lifting steps, at position k. It reads what the step before left at k and at one
  // neighbour, so a backend may take the positions in any order that respects that.
  template <bool Inverse, int Step, int Half>
  UNDULA_SHARED static void lift(Lane* even, Lane* odd, int k) {
    constexpr int forward_step = Inverse ? 3 - Step : Step;
    constexpr float weights[] = {-1.586134342059924F, -0.052980118572961F, 0.882911075530934F,
                                 0.443506852043971F};
    constexpr float weight = Inverse ? -weights[forward_step] : weights[forward_step];
    if constexpr (forward_step % 2 == 0) {
      odd[k] = Lanes::scale_add(Lanes::add(even[k], even[k + 1 < Half ? k + 1 : k]), weight, odd[k]);
    } else {
      even[k] = Lanes::scale_add(Lanes::add(odd[k > 0 ? k - 1 : 0], odd[k]), weight, even[k]);
    }
  }

 private:
  template <bool Inverse, int Step, int Half>
  UNDULA_SHARED static void lift_all(Lane (&even)[Half], Lane (&odd)[Half]) {
    UNDULA_UNROLL
    for (int k = 0; k < Half; ++k) lift<Inverse, Step, Half>(even, odd, k);
    if constexpr (Step < 3) lift_all<Inverse, Step + 1>(even, odd);
  }
};

}  // namespace undula
