// An entry of a config's `data`: where a field comes from, and what is done to it before coding.
#pragma once

#include <optional>

#include "experiments/config/node.hpp"
#include "experiments/fields/simulation.hpp"

namespace undula::experiments {

struct Origin {
  enum class Type : uint8_t { file, sines, noise, shells, snapshot };

  Type type = Type::file;
  Shape shape;
  std::string missing = {};  // if a data set that it needs is not there, this says so

  // These describe a file.
  std::string path = {};
  std::optional<SampleType> file_type = {};  // given for a raw file
  std::string file_stamp = {};  // identifies all the files that are read, such as both of an RSF pair

  // These describe a formula.
  std::vector<double> wavenumbers = {};  // for sines: radians per sample, along each axis
  int seed = 0;                          // for noise and shells
  bool non_finite = false;               // for shells

  // These describe a snapshot, which is picked either by its time step or by the ratio of `zline` on it.
  Simulation simulation = {};
  int step = 0;
  double zline_ratio = 0;

  std::string key() const;  // is the same for origins with the same samples
};

// In this order: the origin is tiled, converted and amplified, cut to a window, and scaled to unit RMS.
struct Source {
  std::string name;
  Origin origin;
  int tile = 1;
  std::optional<SampleType> type = {};
  double amplitude = 1;
  std::optional<Window> window = {};
  bool unit_rms = false;
  std::string series = {};  // the entry's name, if it lists several time steps

  Shape tiled_shape() const;
  Shape shape() const;
  std::string key() const;
  std::string stamp() const;  // for Case::stamp
};

// An entry with a list of time steps gives a source for each. Relative paths start at `folder`.
std::vector<Source> parse_sources(const Node& data, const std::string& folder);

}  // namespace undula::experiments
