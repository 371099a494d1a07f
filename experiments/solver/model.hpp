// Velocity models. Depth (z) is the slowest axis; a 2D model has one sample along y.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/geometry.hpp"

namespace undula::solver {

struct Model {
  std::string name;  // "marmousi" or "layered", for results to quote
  Triple extent = {};
  std::vector<float> velocity;  // m/s, packed
};

constexpr int rank_of(Triple extent) { return extent.y == 1 ? 2 : 3; }
constexpr int64_t shortest_side(Triple extent) {
  return min(min(extent.z, extent.x), rank_of(extent) == 3 ? extent.y : extent.x);
}
constexpr size_t cell_count(Triple extent) { return size_t(extent.z * extent.y * extent.x); }
constexpr size_t packed_index(Triple extent, Triple at) {
  return size_t((at.z * extent.y + at.y) * extent.x + at.x);
}

// {z, x} or {z, y, x} as an extent. Throws for other ranks and for sides outside 16 to 65,536.
Triple extent_of(const std::vector<uint64_t>& shape);
std::vector<uint64_t> shape_of(Triple extent);

// The file models/marmousi_vp.f32 under $UNDULA_DATA, or else under the fetcher's folder; empty if neither
// has it.
std::string find_marmousi();

// "marmousi" or "layered" as given; "auto" is Marmousi where its file is found. Throws for other names, and
// for a Marmousi that is asked for and missing.
std::string resolve_model(std::string_view name);

// The named section stretched over the grid and, in 3D, shifted smoothly with y.
Model make_model(std::string_view name, Triple extent);

}  // namespace undula::solver
