#include "reference_cpu/ans/mode_decision.hpp"

#include <memory>

#include "core/ans/choices.hpp"
#include "reference_cpu/transform.hpp"

namespace undula::reference {

ans::Kind choose_kind(const BlockShape& shape, Transform transform, const Cube<float>& values,
                      bool has_missing, float to_steps) {
  auto decision = ans::ModeDecision::start(transform, shape.sample_count());
  while (!decision.done) {
    const auto coefficients = std::make_unique<Cube<float>>(values);
    forward_transform(shape, ans::basis_of(decision.next), *coefficients, has_missing);
    uint32_t cost = 0;
    for (const float coefficient : coefficients->all()) cost += ans::coefficient_cost(coefficient, to_steps);
    decision.record(cost);
  }
  return decision.best;
}

}  // namespace undula::reference
