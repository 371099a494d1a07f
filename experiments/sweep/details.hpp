// What a row records only on request.
#pragma once

#include "experiments/sweep/measure.hpp"
#include "experiments/sweep/points.hpp"

namespace undula::experiments {

// Splits a stream of ours into index, fixed, significance and value bytes. The entropy coders and `cvx` mix
// the last three, which then count as `coded_bytes`.
void describe_bytes(Coder& coder, Row& row);

std::vector<Attachment> attachments_of(const Point& point, const Array& input, const Measurement& result);

}  // namespace undula::experiments
