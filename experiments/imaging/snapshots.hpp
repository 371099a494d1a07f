// Where the forward wavefield of one shot waits for the backward pass.
#pragma once

#include <map>

#include "experiments/imaging/requests.hpp"
#include "experiments/solver/solver.hpp"
#include "undula/store.hpp"

namespace undula::experiments {

class Snapshots {
 public:
  virtual ~Snapshots() = default;

  // Keeps the solver's current field. A shot's snapshots are saved in order, at equal intervals of steps.
  virtual void save(const solver::Solver& solver) = 0;
  // Adds weight * snapshot * the solver's field to the image, which is packed and on the solver's device.
  virtual void correlate(int step, solver::Solver& solver, float weight, float* image) = 0;
  // Returns the bytes that the shot's snapshots took, once all are correlated.
  virtual uint64_t end_shot() = 0;
};

// Snapshots as they are. All `Snapshots` that are made from one of these share its memory.
struct RawSnapshots {
  std::map<int, Array> by_step;
  int last_saved = -1;
};

std::unique_ptr<Snapshots> keep_raw(RawSnapshots& raw);

// Keeps them in the library's store, through the public API as a user's solver would. A shot has `count`,
// `every` steps apart.
std::unique_ptr<Snapshots> keep_in_store(const Ladder& ladder, double value, int count, int every);

// Measures a codec alone: a raw snapshot makes its round trip when it is correlated.
std::unique_ptr<Snapshots> keep_for_round_trip(const Method& method, const solver::Solver& solver,
                                               RawSnapshots& raw, Peers& peers);

// What the studies and the benchmarks of storing all need.
Array new_field(const solver::Solver& solver);
Options public_options(const Method& method);                                       // points into `method`
Call call_for_field(const solver::FieldView& field, const solver::Solver& solver);  // points into `field`

}  // namespace undula::experiments
