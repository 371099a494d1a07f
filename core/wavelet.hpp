// The 9/7 wavelet by lifting, mirrored about the first and last sample, down to length 2. One level is
//
//   low[k]  = sum over j = -4..4 of L[|j|] x[2k + j]        at position k
//   high[k] = sum over j = -3..3 of H[|j|] x[2k + 1 + j]    at position n/2 + k
//   L = 0.8526986790094, 0.37740285561265, -0.11062440441842, -0.02384946501938, 0.037828455506995
//   H = 0.78848561640566, -0.41809227322221, -0.040689417609558, 0.064538882628938
#pragma once

#include "core/lanes.hpp"

namespace undula {

template <class Lanes>
struct Wavelet {
  using Lane = typename Lanes::Lane;

  // Transforms line[0 .. N - 1] in place.
  template <int N, int Size>
  UNDULA_SHARED static void forward(Lane (&line)[Size]) {
    Lane even[N / 2];
    Lane odd[N / 2];
    UNDULA_UNROLL
    for (int k = 0; k < N / 2; ++k) {
      even[k] = line[2 * k];
      odd[k] = line[2 * k + 1];
    }
    predict(odd, even, first_predict);
    update(even, odd, first_update);
    predict(odd, even, second_predict);
    update(even, odd, second_update);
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
    update(even, odd, -second_update);
    predict(odd, even, -second_predict);
    update(even, odd, -first_update);
    predict(odd, even, -first_predict);
    UNDULA_UNROLL
    for (int k = 0; k < N / 2; ++k) {
      line[2 * k] = even[k];
      line[2 * k + 1] = odd[k];
    }
  }

 private:
  static constexpr float first_predict = -1.586134342059924F;
  static constexpr float first_update = -0.052980118572961F;
  static constexpr float second_predict = 0.882911075530934F;
  static constexpr float second_update = 0.443506852043971F;
  static constexpr float gain = 1.149604398860241F;
  static constexpr float inverse_gain = float(1 / 1.149604398860241);

  template <int Half>
  UNDULA_SHARED static void predict(Lane (&odd)[Half], const Lane (&even)[Half], float weight) {
    UNDULA_UNROLL
    for (int k = 0; k < Half; ++k) {
      odd[k] = Lanes::scale_add(Lanes::add(even[k], even[k + 1 < Half ? k + 1 : k]), weight, odd[k]);
    }
  }

  template <int Half>
  UNDULA_SHARED static void update(Lane (&even)[Half], const Lane (&odd)[Half], float weight) {
    UNDULA_UNROLL
    for (int k = 0; k < Half; ++k) {
      even[k] = Lanes::scale_add(Lanes::add(odd[k > 0 ? k - 1 : 0], odd[k]), weight, even[k]);
    }
  }
};

}  // namespace undula
