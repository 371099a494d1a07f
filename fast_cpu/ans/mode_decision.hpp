// Stage: mode decision. It chooses a block's transform under `best`.
// Twin: reference_cpu/ans/mode_decision.cpp.
#pragma once

#include <optional>
#include <utility>

#include "fast_cpu/ans/quantizer.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// A coefficient of fewer steps than this has a cost of 0, so the transform may drop it.
constexpr float costless_steps = 0.01F;

// Returns the sum of `ans::coefficient_cost` over the block.
HWY_NOINLINE inline uint32_t block_cost(const Spectrum& spectrum, float to_steps) {
  return sum_over(spectrum, [&](Floats coefficients) HWY_ATTR {
    const Floats steps = Min(Abs(coefficients) * Set(floats, to_steps), Set(floats, 0x1p30F));
    const Floats least = Set(floats, 0.125F);
    return ShiftRight<13>(BitCast(words, MulAdd(steps, steps, least)) - BitCast(words, least));
  });
}

// Tries the transforms of `best`, and leaves `chosen` pointing at the coefficients of the winner. The result
// is empty if the block is declined.
template <class Sample>
std::optional<ans::ModeDecision> decide_mode(const BlockView& block, const Conversion<Sample>& conversion,
                                             Spectrum*& chosen, Spectrum* trial) {
  auto decision = ans::ModeDecision::start(Transform::best, block.samples);
  bool best_is_representable = true;
  while (!decision.done) {
    const Basis basis = ans::basis_of(decision.next);
    const bool is_representable = forward_transform(block, conversion, basis, costless_steps, *trial);
    // Parabolas through wide gaps often give the polynomials huge coefficients. Those still have a cost, so
    // the block is declined only if they win.
    if (!is_representable && !forward_transform(block, conversion, basis, costless_steps, *trial, 0x1p60F))
      return {};
    if (!decision.record(block_cost(*trial, conversion.scaling.to_steps))) continue;
    std::swap(trial, chosen);
    best_is_representable = is_representable;
  }
  if (!best_is_representable) return {};
  return decision;
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
