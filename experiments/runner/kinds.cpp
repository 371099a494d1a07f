#include "experiments/runner/experiment.hpp"
#include "experiments/sweep/sweep.hpp"
#include "experiments/validation/validation.hpp"

namespace undula::experiments {

const std::vector<Kind>& kinds() {
  static const std::vector<Kind> all = {
      {"sweep",
       {"data", "sweep", "only"},
       {"data", "codec", "backend", "variant", "quality", "value", "ratio", "relative_error", "encode_gbs",
        "decode_gbs"},
       plan_sweep},
      {"validation",
       {"data", "sweep", "only"},
       {"data", "codec", "backend", "variant", "quality", "value", "rms", "levels", "coder", "stream",
        "decode", "window"},
       plan_validation},
  };
  return all;
}

const Names& figure_types() {
  static const Names all = {
      "ablation",    "bytes",   "histogram", "rate_difference", "rate_distortion", "ratio_over_time",
      "ratio_speed", "scaling", "slices",    "spectrum",        "stages",          "throughput",
  };
  return all;
}

}  // namespace undula::experiments
