#include "experiments/solver/reached_rows.hpp"

#include <algorithm>

#include "experiments/solver/stencil.hpp"

namespace undula::solver {
namespace {

// This tests the samples' bits, because an OR of integers is vectorized. The update writes no negative zero.
bool has_nonzero(const float* row, int64_t length) {
  uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
  for (int64_t x = 0; x < length; ++x) bits |= bits_as<uint32_t>(row[x]);
  return bits != 0;
}

}  // namespace

ReachedRows::ReachedRows(const Padding& padding, const std::vector<Triple>& sources)
    : padding_(padding), states_(size_t(padding.extent.z * padding.extent.y), State::quiet) {
  for (const Triple source : sources) mark_reached(source.z, source.y);
}

void ReachedRows::follow(const float* field) {
  const auto next_near = [&](auto from) { return std::find(from, states_.end(), State::near); };
  for (auto row = next_near(states_.begin()); row != states_.end(); row = next_near(row + 1)) {
    const int64_t z = (row - states_.begin()) / padding_.extent.y;
    const int64_t y = (row - states_.begin()) % padding_.extent.y;
    if (has_nonzero(field + padding_.index({z, y, 0}), padding_.extent.x)) mark_reached(z, y);
  }
}

void ReachedRows::mark_near(int64_t z, int64_t y) {
  const bool on_grid = z >= 0 && z < padding_.extent.z && y >= 0 && y < padding_.extent.y;
  if (on_grid && !needs_update(z, y)) states_[index(z, y)] = State::near;
}

void ReachedRows::mark_reached(int64_t z, int64_t y) {
  states_[index(z, y)] = State::reached;
  for (int offset = -radius; offset <= radius; ++offset) {
    mark_near(z + offset, y);
    mark_near(z, y + offset);
  }
}

}  // namespace undula::solver
