#include "experiments/solver/medium.hpp"

namespace undula::solver {

std::unique_ptr<Solver> make_solver(const Model& model, const Scheme& scheme, Device device, int threads) {
  const Medium medium = make_medium(model, scheme);
  return device == Device::gpu ? make_gpu_solver(medium, model) : make_cpu_solver(medium, model, threads);
}

}  // namespace undula::solver
