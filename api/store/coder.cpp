#include "api/store/coder.hpp"

#include <algorithm>

namespace undula::store {

PeakRule EncodeRequest::rule(const Samples& samples) const {
  if (measuring != Measuring::in_one_pass) return {peak, floor, 0};
  return {peak, floor, double(sample_count(samples.probe().shape)) / double(sample_count(samples.shape))};
}

// Of two plans, the one for the shorter group makes room for a third.
api::Plan& Plans::of(const Shape& shape, SampleType type) {
  const auto known =
      std::ranges::find_if(plans_, [&](const api::Plan& plan) { return same_shape(plan.shape(), shape); });
  if (known != plans_.end()) return *known;
  if (plans_.size() == 2)
    plans_.erase(
        std::ranges::min_element(plans_, {}, [](const api::Plan& plan) { return plan.shape().extent[0]; }));
  return plans_.emplace_back(shape, type, options_);
}

// This plan only measures, so it takes the settings that need the least scratch.
api::Plan& Plans::for_probe(const Samples& probe) {
  if (probe_) return *probe_;
  api::Options options;
  options.codec = Codec::ans;
  options.backend = options_.backend;
  options.threads = options_.threads;
  return probe_.emplace(probe.shape, probe.type, options);
}

}  // namespace undula::store
