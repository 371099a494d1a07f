// One round trip of one coder, timed.
#pragma once

#include "experiments/metrics/errors.hpp"
#include "experiments/peers/coder.hpp"

namespace undula::experiments {

constexpr int default_repeats = 11;

struct Measurement {
  Array decoded;  // laid out as the input is
  uint64_t stream_bytes;
  double encode_seconds, decode_seconds;
  Errors errors;

  double ratio() const { return double(decoded.bytes()) / double(stream_bytes); }
};

// With no repeats, the times are those of one cold call.
Measurement measure(Coder& coder, const Array& input, int repeats);
// This one decodes into an array from `spare`.
Measurement measure(Coder& coder, const Array& input, int repeats, SpareArray& spare);

// Says how the result misses the target of `snr`, `max_error` or `ratio`. The text is empty if it meets it.
std::string missed_target(const api::Options& options, const Measurement& result);

}  // namespace undula::experiments
