// The orthonormal DCT-II:  X[k] = s(k) sum over j of x[j] cos(pi (2j + 1) k / 2n),
// with s(0) = sqrt(1/n) and s(k) = sqrt(2/n) otherwise.
//
// A full line splits into a DCT-II and a DCT-IV of half its length, and a DCT-IV into plane rotations and two
// DCT-IIs. Every step is orthogonal up to a factor, so rounding errors do not grow as they do in
// factorizations that divide by cosines. For shorter lines, see matrices.hpp.
#pragma once

#include "core/transforms/halves.hpp"

namespace undula {

constexpr double pi = 3.14159265358979323846;

// The cosine of an angle from 0 to pi / 2, by its series, so that no libm shapes a stream.
UNDULA_SHARED constexpr double cosine_at(double angle) {
  double sum = 1;
  for (int k = 12; k >= 1; --k) sum = 1 - sum * angle * angle / ((2 * k - 1) * (2 * k));
  return sum;
}

// Returns cos(pi * numerator / denominator), for a ratio from 0 to 1/2.
UNDULA_SHARED constexpr double cosine_of(int numerator, int denominator) {
  return 2 * numerator == denominator ? 0 : cosine_at(pi * numerator / denominator);
}

template <class Lanes>
struct Dct {
  using Lane = typename Lanes::Lane;

  UNDULA_SHARED static void forward(Lane (&line)[32]) { type_two<32, true>(line); }
  UNDULA_SHARED static void inverse(Lane (&line)[32]) { type_three<32, true>(line); }
  // The orthonormal DCT-IV, which is its own inverse.
  UNDULA_SHARED static void fourth(Lane (&line)[32]) { type_four<32, true>(line); }

 private:
  template <class>
  friend struct Dct;

  // With `Scaled`, the last multiplication on each path also applies s(k) for n = 32.
  static constexpr float mean_scale = float(cosine_of(1, 4) / 4);
  static constexpr double wave_scale = 0.25;

  template <int N, bool Scaled>
  UNDULA_SHARED static void type_two(Lane (&x)[N]) {
    if constexpr (N > 1) {
      Lane even[N / 2];
      Lane odd[N / 2];
      split_even_odd<Lanes>(x, even, odd);
      type_two<N / 2, Scaled>(even);
      type_four<N / 2, Scaled>(odd);
      interleave(even, odd, x);
    } else if constexpr (Scaled) {
      x[0] = Lanes::scale(x[0], mean_scale);
    }
  }

  // The transpose of type_two.
  template <int N, bool Scaled>
  UNDULA_SHARED static void type_three(Lane (&x)[N]) {
    if constexpr (N > 1) {
      Lane even[N / 2];
      Lane odd[N / 2];
      deinterleave(x, even, odd);
      type_three<N / 2, Scaled>(even);
      type_four<N / 2, Scaled>(odd);
      join_even_odd<Lanes>(even, odd, x);
    } else if constexpr (Scaled) {
      x[0] = Lanes::scale(x[0], mean_scale);
    }
  }

  // X[k] = sum over j of x[j] cos(pi (2j + 1)(2k + 1) / 4N), which is its own transpose.
  template <int N, bool Scaled>
  UNDULA_SHARED static void type_four(Lane (&x)[N]) {
    if constexpr (N == 1) {
      constexpr float factor = float(cosine_of(1, 4) * (Scaled ? wave_scale : 1));
      x[0] = Lanes::scale(x[0], factor);
    } else {
      Lane a[N / 2];
      Lane b[N / 2];
      rotate<N, Scaled, 0>(x, a, b);
      type_two_of_both(a, b);
      x[0] = a[0];
      x[N - 1] = b[0];
      UNDULA_UNROLL
      for (int m = 1; m < N / 2; ++m) {
        x[2 * m - 1] = Lanes::add(a[m], b[N / 2 - m]);
        x[2 * m] = Lanes::subtract(a[m], b[N / 2 - m]);
      }
    }
  }

  // Where a lane type has arithmetic on pairs of lanes, the two transforms are one.
  template <int N>
  UNDULA_SHARED static void type_two_of_both(Lane (&a)[N], Lane (&b)[N]) {
    if constexpr (requires { typename Lanes::Pairs; }) {
      using Pairs = typename Lanes::Pairs;
      typename Pairs::Lane both[N];
      UNDULA_UNROLL
      for (int j = 0; j < N; ++j) both[j] = Pairs::pack(a[j], b[j]);
      Dct<Pairs>::template type_two<N, false>(both);
      UNDULA_UNROLL
      for (int j = 0; j < N; ++j) Pairs::unpack(both[j], a[j], b[j]);
    } else {
      type_two<N, false>(a);
      type_two<N, false>(b);
    }
  }

  // Turns each pair (x[j], x[N - 1 - j]) by pi (2j + 1) / 4N. The sign of b alternates.
  template <int N, bool Scaled, int J>
  UNDULA_SHARED static void rotate(const Lane (&x)[N], Lane (&a)[N / 2], Lane (&b)[N / 2]) {
    constexpr double factor = Scaled ? wave_scale : 1;
    constexpr float cosine = float(factor * cosine_of(2 * J + 1, 4 * N));
    constexpr float sine = float(factor * cosine_of(2 * N - 2 * J - 1, 4 * N));
    constexpr float sign = J % 2 == 0 ? 1 : -1;
    a[J] = Lanes::scale_add(x[J], cosine, Lanes::scale(x[N - 1 - J], sine));
    b[J] = Lanes::scale_add(x[N - 1 - J], -sign * cosine, Lanes::scale(x[J], sign * sine));
    if constexpr (J + 1 < N / 2) rotate<N, Scaled, J + 1>(x, a, b);
  }
};

}  // namespace undula
