// What both solvers derive from a model and a scheme, and the checks that come before.
#pragma once

#include "experiments/solver/solver.hpp"

namespace undula::solver {

// A field with `radius` zeros around it. Rows start on 128-byte boundaries of the array; the gap between two
// rows is the right margin of one and the left margin of the next.
struct Padding {
  Triple extent;
  int64_t row, plane, origin, size;  // in samples

  UNDULA_SHARED int64_t index(Triple at) const { return origin + at.z * plane + at.y * row + at.x; }
};

struct Medium {
  Padding padding;
  Scheme scheme;
  // A cell's damping g is (z * y) * x of these. `damping_x` is a padded row, with zeros past the extent.
  std::vector<float> damping_z, damping_y, damping_x;
};

// Throws unless the model is whole and the scheme is stable on it.
Medium make_medium(const Model& model, const Scheme& scheme);

// Writes (v dt / h)^2 for `planes` depths from `first`, into `out`, whose rows are padded.
void fill_courant_squared(const Medium& medium, const Model& model, int64_t first, int64_t planes,
                          float* out);

// A shot's points as indices into a padded field.
struct PlacedShot {
  std::vector<int64_t> sources, receivers;
};

// Throws for a point off the grid, and for sources that coincide or lie on a free surface.
PlacedShot place_shot(const Medium& medium, const Shot& shot);

FieldView view_of(const Padding& padding, const float* field, Device device);

std::unique_ptr<Solver> make_cpu_solver(const Medium& medium, const Model& model, int threads);
std::unique_ptr<Solver> make_gpu_solver(const Medium& medium, const Model& model);

}  // namespace undula::solver
