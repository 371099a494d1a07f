#include "experiments/runner/kinds.hpp"

#include "experiments/imaging/imaging.hpp"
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
      {"imaging",
       {"survey", "sweep", "backend", "tolerance", "tolerance_of", "refinements", "image_stride"},
       {"model", "codec", "variant", "quality", "value", "ratio", "relative_error", "laplacian_error",
        "amplitude_bias", "best", "adjoint_mismatch"},
       plan_imaging},
      {"snapshot-cost",
       {"simulation", "sweep", "every", "snapshots", "repeats"},
       {"model", "codec", "variant", "streams", "every", "ratio", "step_ms", "snapshot_ms", "overhead"},
       plan_snapshot_cost},
      {"store-cost",
       {"simulation", "backend", "every", "scale", "repeats"},
       {"model", "variant", "seconds", "ratio", "overhead", "backward_overhead", "call_us", "speed_up"},
       plan_store_cost},
  };
  return all;
}

const Names& figure_types() {
  static const Names all = {
      "ablation",        "bytes",           "histogram",        "rate_difference",
      "rate_distortion", "ratio_over_time", "ratio_speed",      "scaling",
      "slices",          "spectrum",        "stages",           "throughput",
      "gradient_error",  "gradient_images", "laplacian_images", "snapshot_cost",
  };
  return all;
}

}  // namespace undula::experiments
