#include "experiments/solver/section.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/failure.hpp"
#include "core/portable.hpp"

namespace undula::solver {
namespace {

constexpr int sea_floor = 27;

// The hanging wall, right of a plane through `column` at the sea floor, lies `drop` samples lower.
struct Slip {
  double column, columns_per_depth, drop;
};
constexpr Slip faults[] = {{430, 0.7, 22}, {680, 0.9, -30}, {850, 0.8, 38}, {1180, -0.6, -26}};

// Returns the depth at which the rock here was laid down, before folding and faulting.
double deposited_depth(int column, int depth) {
  const double burial = double(depth - sea_floor) / Section::depths;
  double level = depth + burial * (45 * std::sin(column / 130.0) + 14 * std::sin(column / 47.0 + 1));
  for (const Slip& fault : faults) {
    if (column > fault.column + fault.columns_per_depth * (depth - sea_floor)) level -= fault.drop;
  }
  return level;
}

// The contrast is in [-1, 1), with no pattern from one layer to the next.
double layer_contrast(int layer) {
  uint32_t bits = uint32_t(layer + 100) * 0x9E3779B1U;
  bits = (bits ^ bits >> 15U) * 0x85EBCA6BU;
  return double(bits >> 8U) * 0x1p-23 - 1;
}

float rock_velocity(double level) {
  const int layer = int(std::floor((level + 3 * std::sin(level / 9)) / 8));
  const double trend = 1600 + 52 * std::max(layer - 3, 0);
  return float(std::clamp(trend * (1 + 0.16 * layer_contrast(layer)), 1500.0, 4700.0));
}

}  // namespace

float Section::at(double column, double depth) const {
  const int left = std::min(int(column), columns - 2), top = std::min(int(depth), depths - 2);
  const float* corner = &velocity[size_t(left) * depths + top];
  const auto across = float(column - left), down = float(depth - top);
  const auto mix = [](float from, float to, float part) { return from + part * (to - from); };
  return mix(mix(corner[0], corner[1], down), mix(corner[depths], corner[depths + 1], down), across);
}

Section read_marmousi(const std::string& path) {
  Section section;
  const auto bytes = std::streamsize(section.velocity.size() * sizeof(float));
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const std::streamsize found = file.tellg();
  if (file && found != bytes) {
    throw Failure(Fault::corrupt, path + " has " + std::to_string(found) +
                                      " bytes, but the Marmousi model has " + std::to_string(bytes));
  }
  if (!file.seekg(0).read(reinterpret_cast<char*>(section.velocity.data()), bytes)) {
    throw Failure(Fault::io, "cannot read " + path);
  }
  for (float& velocity : section.velocity) {
    const bool plausible = velocity > 0.1F && velocity < 10;
    if (!plausible) throw Failure(Fault::corrupt, path + " does not hold little-endian velocities in km/s");
    velocity *= 1000;
  }
  return section;
}

Section layered_section() {
  Section section;
  for (int column = 0; column < Section::columns; ++column) {
    for (int depth = 0; depth < Section::depths; ++depth) {
      section.velocity[size_t(column) * Section::depths + depth] =
          depth < sea_floor ? 1500 : rock_velocity(deposited_depth(column, depth));
    }
  }
  return section;
}

}  // namespace undula::solver
