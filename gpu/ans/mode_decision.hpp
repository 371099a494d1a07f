// Stage: mode decision. It chooses the transform of an `ans` block.
// Twin: reference_cpu/ans/mode_decision.cpp.
#pragma once

#include "core/ans/choices.hpp"
#include "gpu/line.hpp"
#include "gpu/prefix_sum.hpp"

namespace undula::gpu {

// Sums term(coefficient) over the lines of a workgroup.
template <class Term>
UNDULA_DEVICE uint32_t sum_over_block(ScanShared<block_lines>& shared, const Line& line, Term term) {
  uint32_t sum = 0;
  UNDULA_UNROLL
  for (int r = 0; r < side; ++r) sum += term(line[r]);
  return workgroup_exclusive_sum(shared, sum).total;
}

// transform(kind) must leave this thread's coefficients under that kind in `line`. The last call is for the
// winner. There is no room to keep a second set of coefficients, so the winner is transformed again unless it
// came last, or unless only its cost is wanted. Returns that cost, if there was a choice.
template <class Transformer>
UNDULA_DEVICE uint32_t transform_by_best_kind(ScanShared<block_lines>& shared, ans::ModeDecision decision,
                                              bool cost_only, const float& to_steps, const Line& line,
                                              Transformer transform) {
  UNDULA_KEEP_LOOP
  while (true) {
    transform(decision.done ? decision.best : decision.next);
    if (decision.done) return decision.least_cost;
    const uint32_t cost = sum_over_block(
        shared, line, [&](float coefficient) { return ans::coefficient_cost(coefficient, to_steps); });
    const bool is_best = decision.record(wave_uniform(cost));
    if (decision.done && (is_best || cost_only)) return decision.least_cost;
  }
}

}  // namespace undula::gpu
