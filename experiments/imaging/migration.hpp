// Reverse-time migration, as the gradient of the data misfit with respect to m = (h / (v dt))^2:
//
//   gradient = -(sum over shots and steps n of u(n) w(n))
//
// u is the forward field. w is the second time difference of the adjoint field, and comes from injecting that
// difference of the residual, backwards in time. So only u is stored, and nothing differentiates its error.
#pragma once

#include <span>

#include "experiments/imaging/snapshots.hpp"
#include "experiments/imaging/survey.hpp"

namespace undula::experiments {

// A branch is one way of storing the forward field, with the gradient that comes of it.
struct Branch {
  std::unique_ptr<Snapshots> snapshots;
  int every;                         // steps between snapshots
  std::vector<float> gradient = {};  // stacked, over the whole grid
  uint64_t stored_bytes = 0;         // of all shots
};

// These are the two sides of <J dm, r> = <dm, J^T r>.
struct AdjointTest {
  double in_data, in_model;

  double mismatch() const { return abs(in_data - in_model) / abs(in_data); }
};

class Migration {
 public:
  // Simulates the data of every shot in the true model and in the background.
  Migration(Survey survey, solver::Device device, int threads);

  const Survey& survey() const { return survey_; }
  const solver::Solver& solver() const { return *solver_; }

  // All branches share one forward and one backward simulation of each shot.
  void migrate(std::span<Branch> branches);

  // J is Born modelling, which stores no snapshot, and dm is the gradient at some of the imaged cells.
  AdjointTest test_adjoint(const std::vector<float>& gradient);

 private:
  solver::Traces wavelet(size_t shot) const;
  solver::Traces record(solver::Solver& solver, const solver::Traces& sources,
                        const std::vector<Triple>& receivers) const;
  void run_forward(size_t shot, std::span<Branch> branches);
  void run_backward(size_t shot, std::span<Branch> branches, std::span<const Array> images);

  Survey survey_;
  std::unique_ptr<solver::Solver> solver_;  // in the background model
  std::vector<solver::Traces> residuals_;
  std::vector<solver::Shot> adjoint_shots_;
};

}  // namespace undula::experiments
