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
};

// With no repeats, the times are those of one cold call.
Measurement measure(Coder& coder, const Array& input, int repeats);

// Says how the errors miss the target of `snr` or `max_error`. The text is empty if they meet it.
std::string missed_target(const api::Options& options, const Errors& errors);

}  // namespace undula::experiments
