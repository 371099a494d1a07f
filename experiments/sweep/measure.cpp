#include "experiments/sweep/measure.hpp"

#include "experiments/metrics/timing.hpp"
#include "io/text.hpp"

namespace undula::experiments {

Measurement measure(Coder& coder, const Array& input, int repeats, SpareArray& spare) {
  const Timer timer = {input.on_device, repeats};
  Measurement result = {spare.like(input), 0, 0, 0, {}};
  // The output starts as NaN, so that a sample which the decoder fails to write counts as an error.
  fill_bytes(result.decoded, 0xFF);
  result.encode_seconds = timer.median_seconds([&] {
    coder.encode(input);
    return coder.own_seconds();
  });
  result.stream_bytes = coder.stream_bytes();
  result.decode_seconds = timer.median_seconds([&] {
    coder.decode(result.decoded);
    return coder.own_seconds();
  });
  coder.stream_bytes();  // reports a fault of the decoder
  result.errors = compare(input, result.decoded);
  return result;
}

Measurement measure(Coder& coder, const Array& input, int repeats) {
  SpareArray spare;
  return measure(coder, input, repeats, spare);
}

std::string missed_target(const api::Options& options, const Measurement& result) {
  const Errors& errors = result.errors;
  if (errors.mismatched > 0)
    return std::to_string(errors.mismatched) + " samples are not finite on one side only";
  if (options.quality == Quality::snr && errors.snr_db() < options.value)
    return "the SNR is only " + io::number_text(errors.snr_db());
  if (options.quality == Quality::max_error && errors.max_error() > options.value)
    return "a sample is off by " + io::number_text(errors.max_error());
  if (options.quality == Quality::ratio && result.ratio() < options.value)
    return "the ratio is only " + io::number_text(result.ratio());
  return "";
}

}  // namespace undula::experiments
