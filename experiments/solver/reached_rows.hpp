// Tracks the rows along x that the waves have reached, so that the CPU solver can leave out the others.
//
// `without_dust` keeps the field exactly zero ahead of a wavefront. A row whose stencils meet only zeros
// would be updated to zeros again, so leaving it out changes no bit.
#pragma once

#include <vector>

#include "experiments/solver/medium.hpp"

namespace undula::solver {

class ReachedRows {
 public:
  // Starts with a field at rest, in which only the rows of the sources count as reached.
  ReachedRows(const Padding& padding, const std::vector<Triple>& sources);

  bool needs_update(int64_t z, int64_t y) const { return states_[index(z, y)] != State::quiet; }

  // Takes note of the rows that the last step has reached. `field` is its padded result.
  void follow(const float* field);

 private:
  // A row that is near is still zero, but has a reached row in its stencils.
  enum class State : uint8_t { quiet, near, reached };

  size_t index(int64_t z, int64_t y) const { return size_t(z * padding_.extent.y + y); }
  void mark_near(int64_t z, int64_t y);
  void mark_reached(int64_t z, int64_t y);

  Padding padding_;
  std::vector<State> states_;
};

}  // namespace undula::solver
