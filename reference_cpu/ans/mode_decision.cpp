#include "reference_cpu/ans/mode_decision.hpp"

#include <memory>

#include "reference_cpu/transform.hpp"

namespace undula::reference {

uint32_t block_cost(const Cube<float>& coefficients, float to_steps) {
  uint32_t cost = 0;
  for (const float coefficient : coefficients.all()) cost += ans::coefficient_cost(coefficient, to_steps);
  return cost;
}

ans::ModeDecision decide_mode(const BlockShape& shape, Transform transform, const Cube<float>& values,
                              bool has_missing, float to_steps) {
  auto decision = ans::ModeDecision::start(transform, shape.sample_count());
  while (!decision.done) {
    const auto coefficients = std::make_unique<Cube<float>>(values);
    forward_transform(shape, ans::basis_of(decision.next), *coefficients, has_missing);
    decision.record(block_cost(*coefficients, to_steps));
  }
  return decision;
}

}  // namespace undula::reference
