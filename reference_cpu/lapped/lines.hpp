// Stage: lapped transform, for one line along any axis. See "The lapped transform" in docs/format.md.
//
// A line has `extent` elements, in tiles of 32. The functions here read it through at(i).
#pragma once

#include <vector>

#include "core/transforms/lanes.hpp"
#include "core/transforms/lapped.hpp"
#include "reference_cpu/transform.hpp"

namespace undula::reference {

// The face that an element is folded at, if it lies within that face's overlap.
struct Fold {
  bool exists, is_after;
  int64_t mirror;  // the element at the same distance on the face's other side
  Rotation rotation;
};

Fold fold_at(int64_t i, int64_t extent);

// Takes the folded elements of a tile to its coefficients, and back.
void forward_tile(Line& line, int64_t tile, int64_t extent);
void inverse_tile(Line& line, int64_t tile, int64_t extent);

template <class At>
float folded(At at, int64_t i, int64_t extent) {
  const Fold fold = fold_at(i, extent);
  if (!fold.exists) return at(i);
  return fold.is_after ? Folding<ScalarLanes>::fold_after(at(i), at(fold.mirror), fold.rotation)
                       : Folding<ScalarLanes>::fold_before(at(i), at(fold.mirror), fold.rotation);
}

template <class At>
float unfolded(At at, int64_t i, int64_t extent) {
  const Fold fold = fold_at(i, extent);
  if (!fold.exists) return at(i);
  return fold.is_after ? Folding<ScalarLanes>::unfold_after(at(i), at(fold.mirror), fold.rotation)
                       : Folding<ScalarLanes>::unfold_before(at(i), at(fold.mirror), fold.rotation);
}

// The coefficients of one tile. Those past the end of the line are zero.
template <class At>
void lapped_coefficients(At at, int64_t tile, int64_t extent, Line& line) {
  for (int i = 0; i < side; ++i) line[i] = side * tile + i < extent ? folded(at, side * tile + i, extent) : 0;
  forward_tile(line, tile, extent);
}

// The elements of a line from `begin` up to `end`, and the tiles that are folded into them.
struct LinePart {
  int64_t begin, end, extent;

  int64_t first_tile() const { return max<int64_t>(begin - max_overlap, 0) / side; }
  int64_t end_tile() const { return divide_up<int64_t>(min(end + max_overlap, extent), side); }
};

// Returns the elements of a part. at(32 tile + k) is coefficient k of a tile.
template <class At>
std::vector<float> inverse_lapped(At at, LinePart part) {
  std::vector<float> still_folded;
  for (int64_t tile = part.first_tile(); tile < part.end_tile(); ++tile) {
    Line line;
    for (int k = 0; k < side; ++k) line[k] = at(side * tile + k);
    inverse_tile(line, tile, part.extent);
    still_folded.insert(still_folded.end(), line, line + side);
  }
  const auto element = [&](int64_t i) { return still_folded[i - side * part.first_tile()]; };
  std::vector<float> elements;
  for (int64_t i = part.begin; i < part.end; ++i) elements.push_back(unfolded(element, i, part.extent));
  return elements;
}

}  // namespace undula::reference
