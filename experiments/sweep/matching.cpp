#include "experiments/sweep/matching.hpp"

#include <cmath>

#include "core/codecs.hpp"
#include "experiments/peers/peers.hpp"
#include "experiments/support/search.hpp"
#include "experiments/sweep/measure.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

// Names all that the error depends on, but for the setting's value.
std::string curve_of(const Method& method) {
  const api::Options& options = method.options;
  return method.codec + " " + std::string(api::name_of(options.quality)) + " " +
         std::string(options.transform ? api::name_of(*options.transform) : "") +
         (options.bin_centres ? " " : " edges ");
}

// Returns the one setting that a peer has, or that one of our codecs takes in place of an SNR or a ratio.
std::optional<Quality> only_setting(const Method& method, const Peer* peer) {
  if (peer != nullptr) return peer->quality;
  const std::optional<Codec> codec = api::parse_codec(method.codec);
  const bool searched = is_searched(method.options.quality) && codec && !find_codec(*codec)->meets_targets();
  return searched ? std::optional(Quality::step) : std::nullopt;
}

// Runs a search from `first`. `measure` gives, for a setting, the quantity that has the goal.
double search_for(const SettingSearch::Goal& goal, double first,
                  const std::function<double(double)>& measure) {
  constexpr int most_trials = 14;
  SettingSearch search(goal);
  std::optional<double> setting = first;
  for (int trial = 0; trial < most_trials && setting; ++trial) {
    search.add(*setting, measure(*setting));
    setting = search.next();
  }
  return search.best();
}

}  // namespace

Array input_for(const Peer* peer, const Data& data) {
  return peer == nullptr ? data.array : packed(data.array, data.array.on_device);
}

Outcome Matcher::outcome_of(const Source& source, const Method& method) {
  const std::string key = source.key() + curve_of(method) + io::number_text(method.options.value);
  const Peer* peer = context_.peers->find(method.codec);
  Outcomes& outcomes = peer != nullptr ? peer_outcomes_ : *context_.own_outcomes;
  if (const auto known = outcomes.find(key); known != outcomes.end()) return known->second;
  const Array input = input_for(peer, context_.fields->get(source, method.on_device()));
  const auto coder = make_coder(method, input.shape, input.type, *context_.peers);
  const Measurement result = measure(*coder, input, 0, spare_);
  return outcomes[key] = {result.errors.relative_error(), result.ratio()};
}

// Returns the setting that is as large as the field's RMS.
double Matcher::unit_of(const Source& source, const Method& method) const {
  const double rms = context_.fields->get(source, method.on_device()).rms;
  return method.options.quality == Quality::scale || rms == 0 ? 1 : rms;
}

Method Matcher::matched(const Source& source, Method method, double target, bool at_most) {
  if (target <= 0 || !std::isfinite(target))
    throw Failure(Fault::unsupported, "an error of " + io::number_text(target) + " cannot be searched for");
  const auto error_at = [&](double setting) {
    method.options.value = setting;
    return outcome_of(source, method).error;
  };
  const double first = 8 * target * unit_of(source, method);
  method.options.value =
      search_for({.error = target, .precision = 1e-3, .at_most = at_most}, first, error_at);
  return method;
}

// The search needs a quantity that rises with its setting, so it sees the inverses of both.
Method Matcher::fitted(const Source& source, Method method, double ratio) {
  const auto share_at = [&](double fineness) {
    method.options.value = 1 / fineness;
    return 1 / outcome_of(source, method).ratio;
  };
  const double first = 10 / unit_of(source, method);
  method.options.value =
      1 / search_for({.error = 1 / ratio, .precision = 5e-3, .at_most = true}, first, share_at);
  if (const double reached = outcome_of(source, method).ratio; reached < ratio)
    throw Failure(Fault::unsupported,
                  "no setting was found for this ratio; the nearest is " + io::number_text(reached));
  return method;
}

// An SNR and a ratio are searched for. For a peer, a step and a scale convert by the RMS, and stand for a
// bound.
Method Matcher::native(const Source& source, Method method) {
  const std::optional<Quality> setting = only_setting(method, context_.peers->find(method.codec));
  api::Options& options = method.options;
  const Quality asked = options.quality;
  if (!setting || asked == *setting || asked == Quality::max_error) return method;
  options.quality = *setting;
  if (asked == Quality::snr) return matched(source, method, std::pow(10, -options.value / 20), true);
  if (asked == Quality::ratio) return fitted(source, method, options.value);
  const double rms = context_.fields->get(source, method.on_device()).rms;
  if (asked == Quality::scale && rms > 0) options.value *= rms;
  if (options.quality == Quality::scale && rms > 0) options.value /= rms;
  return method;
}

Method Matcher::resolve(const Point& point, Row& row) {
  if (!point.reference) return native(*point.source, point.method);
  Method reference = point.reference->method, method = point.method;
  reference.options.backend = context_.peers->nearest_backend(reference.codec, context_.backend);
  reference.options.threads = context_.threads;
  reference = native(*point.source, reference);
  const double target = outcome_of(*point.source, reference).error;
  row.set("target_error", target);
  const Peer* peer = point.peer;
  method.options.quality = peer != nullptr && peer->quality ? *peer->quality : point.reference->by;
  if (curve_of(method) == curve_of(reference)) {
    method.options.value = reference.options.value;
  } else if (method.options.quality == Quality::snr) {
    method.options.value = -20 * std::log10(target);
  } else {
    method = matched(*point.source, method, target, false);
  }
  method.options.value /= point.reference->finer;
  return method;
}

}  // namespace undula::experiments
