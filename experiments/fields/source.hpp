// An entry of a config's `data`: where a field comes from, and what is done to it before coding.
#pragma once

#include <optional>

#include "experiments/config/node.hpp"

namespace undula::experiments {

struct Origin {
  enum class Type : uint8_t { file, sines, noise, shells, snapshot };

  Type type = Type::file;
  Shape shape;
  std::string path = {};                     // file
  std::optional<SampleType> file_type = {};  // file, if raw
  std::string missing = {};                  // a data set that is not there: why
  std::vector<double> wavenumbers = {};      // sines: radians per sample, along each axis
  int seed = 0;                              // noise and shells
  bool non_finite = false;                   // shells
  std::string model = {};                    // snapshot
  int step = 0;                              // snapshot: the time step, or
  double zline_ratio = 0;                    // the published ratio that picks it

  std::string key() const;  // the same for origins with the same samples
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
