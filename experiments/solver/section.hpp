// The vertical sections that models are made from. All have Marmousi's size, and its 7.5 m samples.
#pragma once

#include <string>
#include <vector>

namespace undula::solver {

struct Section {
  static constexpr int columns = 1601, depths = 401;
  std::vector<float> velocity = std::vector<float>(size_t(columns) * depths);  // m/s, depth fastest

  // Interpolates; the position is in samples, inside the section.
  float at(double column, double depth) const;
};

Section read_marmousi(const std::string& path);

// This section has water over folded layers, cut by dipping faults, in Marmousi's range of velocities.
Section layered_section();

}  // namespace undula::solver
