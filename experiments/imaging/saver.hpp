// Ways to put a GPU solver's snapshots aside while it runs on. None makes the host wait.
#pragma once

#include "experiments/imaging/requests.hpp"
#include "experiments/solver/solver.hpp"

namespace undula::experiments {

// This stands in for a codec: the samples go to pinned host memory as they are.
constexpr std::string_view host_copy = "host-copy";

class Saver {
 public:
  virtual ~Saver() = default;

  // Enqueues the solver's next `steps` steps, and the saving of the field that they start from.
  virtual void save_and_advance(int steps) = 0;
  // Later work on the solver's queue waits until the last snapshot is safe.
  virtual void join() = 0;
  // Waits for the last snapshot, and returns the bytes that it takes.
  virtual uint64_t stored_bytes() = 0;
};

// With two queues, as much as the method allows runs beside the solver. Streams stay in device memory.
std::unique_ptr<Saver> make_saver(const Ladder& ladder, double value, bool two_queues, solver::Solver& solver,
                                  Peers& peers);

}  // namespace undula::experiments
