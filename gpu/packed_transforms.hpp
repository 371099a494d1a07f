// The line transforms of core/transforms/ in packed FP32, where the GPU has it. One such instruction works on
// two floats. Each sample goes through the same operations either way. Twin: reference_cpu/transform.cpp.
#pragma once

#include "core/transforms/dct.hpp"
#include "core/transforms/wavelet.hpp"
#include "gpu/line.hpp"

namespace undula::gpu {

// AMD's GPUs have packed FP32. This tells them by their wave width, so that the test layer takes the same
// path when it plays one.
UNDULA_DEVICE bool packs_floats() { return wave_width() == gfx942.wave_width; }

struct PairLanes {
  using Lane = FloatPair;
  UNDULA_SHARED static Lane pack(float first, float second) { return Lane{first, second}; }
  UNDULA_SHARED static void unpack(Lane pair, float& first, float& second) {
    first = pair.x;
    second = pair.y;
  }
  UNDULA_SHARED static Lane add(Lane a, Lane b) { return a + b; }
  UNDULA_SHARED static Lane subtract(Lane a, Lane b) { return a - b; }
  UNDULA_SHARED static Lane scale(Lane a, float factor) { return a * pack(factor, factor); }
  UNDULA_SHARED static Lane scale_add(Lane a, float factor, Lane b) {
    return fma_pairs(a, pack(factor, factor), b);
  }
};

// The DCTs of a line in registers.
class LineDct {
 public:
  UNDULA_DEVICE static void forward(Line& line) {
    packs_floats() ? Packed::forward(line) : Scalar::forward(line);
  }
  UNDULA_DEVICE static void inverse(Line& line) {
    packs_floats() ? Packed::inverse(line) : Scalar::inverse(line);
  }
  UNDULA_DEVICE static void fourth(Line& line) {
    packs_floats() ? Packed::fourth(line) : Scalar::fourth(line);
  }

 private:
  struct PairingLanes : ScalarLanes {
    using Pairs = PairLanes;
  };
  using Packed = Dct<PairingLanes>;
  using Scalar = Dct<ScalarLanes>;
};

// Pair i of a line of N samples holds samples i and i + N/2. Then the even and the odd samples are pairs too,
// and so is the low band at the next level. Only where the two halves meet does a lifting step mix them.
class PackedWavelet {
 public:
  UNDULA_DEVICE static void forward(Line& line) {
    FloatPair pairs[side / 2];
    UNDULA_UNROLL
    for (int i = 0; i < side / 2; ++i) pairs[i] = FloatPair{line[i], line[i + side / 2]};
    forward_level<side>(pairs, line);
  }

  UNDULA_DEVICE static void inverse(Line& line) {
    FloatPair pairs[side / 2];
    inverse_level<side>(line, pairs);
    UNDULA_UNROLL
    for (int i = 0; i < side / 2; ++i) Lanes::unpack(pairs[i], line[i], line[i + side / 2]);
  }

 private:
  using Lanes = PairLanes;
  using Lifting = Wavelet<Lanes>;

  // The pairs of one parity are at 1 to `Count`. Before and after them is room for their neighbours.
  template <int Count>
  using Pairs = FloatPair[Count + 2];

  template <bool Inverse, int Step, int Count>
  UNDULA_DEVICE static void lift_all(Pairs<Count>& even, Pairs<Count>& odd) {
    // Each half goes on into the other, and the line is mirrored at its ends.
    odd[0] = FloatPair{odd[1].x, odd[Count].x};
    even[Count + 1] = FloatPair{even[1].y, even[Count].y};
    UNDULA_UNROLL
    for (int k = 1; k <= Count; ++k) Lifting::lift<Inverse, Step, Count + 2>(even, odd, k);
    if constexpr (Step < 3) lift_all<Inverse, Step + 1, Count>(even, odd);
  }

  // Takes the N samples in `pairs` to their coefficients, in `line`.
  template <int N>
  UNDULA_DEVICE static void forward_level(FloatPair (&pairs)[side / 2], Line& line) {
    if constexpr (N == 2) {
      Lanes::unpack(pairs[0], line[0], line[1]);
      Wavelet<ScalarLanes>::forward<2>(line);
    } else {
      Pairs<N / 4> even, odd;
      UNDULA_UNROLL
      for (int k = 0; k < N / 4; ++k) {
        even[k + 1] = pairs[2 * k];
        odd[k + 1] = pairs[2 * k + 1];
      }
      lift_all<false, 0, N / 4>(even, odd);
      UNDULA_UNROLL
      for (int k = 0; k < N / 4; ++k) {
        pairs[k] = Lanes::scale(even[k + 1], Lifting::gain);
        Lanes::unpack(Lanes::scale(odd[k + 1], Lifting::inverse_gain), line[N / 2 + k], line[3 * N / 4 + k]);
      }
      forward_level<N / 2>(pairs, line);
    }
  }

  // Takes the first N coefficients of `line` back to their samples, in `pairs`.
  template <int N>
  UNDULA_DEVICE static void inverse_level(Line& line, FloatPair (&pairs)[side / 2]) {
    if constexpr (N == 2) {
      Wavelet<ScalarLanes>::inverse<2>(line);
      pairs[0] = FloatPair{line[0], line[1]};
    } else {
      inverse_level<N / 2>(line, pairs);
      Pairs<N / 4> even, odd;
      UNDULA_UNROLL
      for (int k = 0; k < N / 4; ++k) {
        even[k + 1] = Lanes::scale(pairs[k], Lifting::inverse_gain);
        odd[k + 1] = Lanes::scale(FloatPair{line[N / 2 + k], line[3 * N / 4 + k]}, Lifting::gain);
      }
      lift_all<true, 0, N / 4>(even, odd);
      UNDULA_UNROLL
      for (int k = 0; k < N / 4; ++k) {
        pairs[2 * k] = even[k + 1];
        pairs[2 * k + 1] = odd[k + 1];
      }
    }
  }
};

}  // namespace undula::gpu
