// `undula bench`: one codec on one array, measured as a row of an experiment is.
#pragma once

#include "api/options.hpp"
#include "experiments/metrics/errors.hpp"

namespace undula::experiments {

struct Benchmark {
  std::string codec, backend;  // with `auto` resolved
  std::string device;          // the name of the processor or GPU
  uint64_t stream_bytes;
  double ratio;
  double encode_gbs, decode_gbs;  // raw bytes over the median time of the whole call
  Errors errors;
};

// `samples` are packed, in host memory. The backend `automatic` takes the GPU if there is one and the codec
// runs on it. On the GPU the data is resident before the timing starts.
Benchmark bench(const void* samples, const Shape& shape, SampleType type, const api::Options& options);

}  // namespace undula::experiments
