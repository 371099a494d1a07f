// Velocity models. Depth (z) is the slowest axis; a 2D model has one sample along y.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/geometry.hpp"

namespace undula::solver {

struct Model {
  std::string name;  // for results to quote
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

// Returns the path of a file under $UNDULA_DATA, or else under the fetcher's folder. It is empty if neither
// has it.
std::string find_data_file(const std::string& name);
std::string find_marmousi();

// Returns "marmousi" or "layered" as given, and for "auto" Marmousi if its file is found. Throws for other
// names, and for a Marmousi that is asked for and missing.
std::string resolve_model(std::string_view name);

// Stretches the named section over the grid. In 3D the section slides smoothly with y.
Model make_model(std::string_view name, Triple extent);

// Stretches any model over the grid, by linear interpolation. On a 3D grid, a 2D model slides smoothly with
// y.
Model stretched(const Model& model, Triple extent);

}  // namespace undula::solver
