// Where the forward wavefield of one shot waits for the backward pass.
#pragma once

#include <map>

#include "experiments/peers/peers.hpp"
#include "experiments/solver/solver.hpp"
#include "undula/undula.hpp"

namespace undula::experiments {

class Store {
 public:
  virtual ~Store() = default;

  // Keeps the solver's field under its step, in place of the last shot's.
  virtual void save(const solver::Solver& solver) = 0;

  struct Loaded {
    const float* samples;  // packed, on the solver's device, and valid until the next load
    uint64_t stored_bytes;
  };
  virtual Loaded load(int step) = 0;
};

// Snapshots as they are. The stores made from one of these share its memory.
struct RawSnapshots {
  std::map<int, Array> by_step;
  int last_saved = -1;
};

std::unique_ptr<Store> make_raw_store(RawSnapshots& snapshots);

// Streams, written and read through the public API as a user's solver would.
std::unique_ptr<Store> make_stream_store(const Method& method, const solver::Solver& solver);

// For a peer or a cast, whose coder holds one stream: a raw snapshot makes its round trip when it is loaded.
std::unique_ptr<Store> make_round_trip_store(const Method& method, const solver::Solver& solver,
                                             RawSnapshots& snapshots, Peers& peers);

// What the stores and the benchmark of storing both need.
Array new_field(const solver::Solver& solver);
Plan<float> public_plan(const Method& method, const solver::Solver& solver);

}  // namespace undula::experiments
