// The lapped transform of a line: a local cosine basis, as in the MDCT of audio coding.
//
// A block DCT mirrors the field at each face. A wave has a kink there, which spreads over all wavenumbers and
// puts the error on the faces. So this transform first folds the samples on the two sides of each inner face
// into each other, which makes the line smoothly even after the face and odd before it. That is the symmetry
// of the DCT-IV, which each tile of 32 samples then takes. The last tile has no face after it, and takes the
// DCT-II at its true length. Every step is a rotation, so the whole is orthonormal.
#pragma once

#include "core/transforms/dct.hpp"

namespace undula {

// A fold reaches at most this many samples to either side of its face.
constexpr int max_overlap = 16;

// The overlap at the face before a tile. It is 0 at both ends of the axis, and shrinks for a short last tile.
UNDULA_SHARED int overlap_before(int64_t tile, int64_t extent) {
  return tile <= 0 ? 0 : int(clamp<int64_t>(extent - 32 * tile, 0, max_overlap));
}

// The rotation of the two samples that lie k + 1/2 from a face. Past the overlap, it is the identity.
struct alignas(8) Rotation {
  float keep, mix;
};

// With the Vorbis window w(i) = sin(pi/2 sin^2(pi/2 (i + 1/2) / 2r)), these are w(r + k) and w(r - 1 - k).
UNDULA_SHARED constexpr Rotation rotation_at(int overlap, int k) {
  if (k >= overlap) return {1, 0};
  const double sine = cosine_of(2 * overlap + 2 * k + 1, 8 * overlap);  // the inner sine of w(r - 1 - k)
  const double share = sine * sine;
  return {float(cosine_at(pi / 2 * share)), float(cosine_at(pi / 2 * (1 - share)))};
}

// The rotations of every overlap, for code in which the overlap is a variable.
struct Rotations {
  Rotation at[max_overlap + 1][max_overlap];

  UNDULA_SHARED static constexpr Rotations all() {
    Rotations table = {};
    for (int overlap = 0; overlap <= max_overlap; ++overlap) {
      for (int k = 0; k < max_overlap; ++k) table.at[overlap][k] = rotation_at(overlap, k);
    }
    return table;
  }
};

// Each function gives one of the two values at a face, from its own value and its mirror image's.
template <class Lanes>
struct Folding {
  using Lane = typename Lanes::Lane;

  UNDULA_SHARED static Lane fold_after(Lane after, Lane before, Rotation rotation) {
    return Lanes::scale_add(after, rotation.keep, Lanes::scale(before, rotation.mix));
  }
  UNDULA_SHARED static Lane fold_before(Lane before, Lane after, Rotation rotation) {
    return Lanes::scale_add(before, rotation.keep, Lanes::scale(after, -rotation.mix));
  }
  // Unfolding is the opposite rotation, so the two sides trade their formulas.
  UNDULA_SHARED static Lane unfold_after(Lane after, Lane before, Rotation rotation) {
    return fold_before(after, before, rotation);
  }
  UNDULA_SHARED static Lane unfold_before(Lane before, Lane after, Rotation rotation) {
    return fold_after(before, after, rotation);
  }
};

}  // namespace undula
