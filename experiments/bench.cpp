#include "experiments/bench.hpp"

#include "core/codecs.hpp"
#include "core/failure.hpp"
#include "experiments/peers/own_coder.hpp"
#include "experiments/support/machine.hpp"
#include "experiments/sweep/measure.hpp"

namespace undula::experiments {

Benchmark bench(const void* samples, const Shape& shape, SampleType type, const api::Options& options) {
  if (sample_count(shape) == 0)
    throw Failure(Fault::unsupported, "an array without samples has no throughput");
  const CodecRow& codec = *find_codec(api::resolve(shape, options).settings.codec);
  Method method = {std::string(codec.name), options};
  if (options.backend == api::Backend::automatic) {
    method.options.backend = codec.on_gpu && has_gpu() ? api::Backend::gpu : api::Backend::cpu;
  }
  OwnCoder coder(method, shape, type);
  const Array input = moved(view_of(samples, shape, type, false), method.on_device());
  const Measurement result = measure(coder, input, default_repeats);
  const auto bytes = double(input.bytes());
  return {method.codec,
          std::string(api::name_of(method.options.backend)),
          device_name(method.on_device()),
          result.stream_bytes,
          bytes / double(result.stream_bytes),
          bytes / result.encode_seconds / 1e9,
          bytes / result.decode_seconds / 1e9,
          result.errors};
}

}  // namespace undula::experiments
