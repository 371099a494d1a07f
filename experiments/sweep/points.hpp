// A config's `sweep` as a list of points: every combination of its data, codecs, qualities and variants.
#pragma once

#include "experiments/cases/case.hpp"

namespace undula::experiments {

// A reference is the coder whose measured error the others match.
struct Reference {
  Method method;
  Quality by;    // the quality whose value is searched for our codecs
  double finer;  // the step or bound that was found is divided by this
};

// What a row records besides sizes, errors and times.
struct Details {
  bool slices = false, histogram = false, spectrum = false, bytes = false;
};

struct Point {
  std::shared_ptr<const Source> source;
  Method method;
  std::optional<Reference> reference = {};
  Details details = {};
  int repeats = 0;
  Row labels = {};
  const Peer* peer = nullptr;  // null for a codec of ours
  int halo = 0;                // the input and the output lie this deep inside larger arrays

  // Identifies the files that the point reads, for Case::stamp.
  std::string stamp(const Peers& peers) const;
};

// Data varies slowest, and the backend and its settings fastest. A sweep that names none takes `backends`.
std::vector<Point> parse_points(const Node& config, const Context& context,
                                const std::vector<api::Backend>& backends);

}  // namespace undula::experiments
