#include "experiments/sweep/sweep.hpp"

#include <cmath>

#include "experiments/peers/peers.hpp"
#include "experiments/support/machine.hpp"
#include "experiments/sweep/details.hpp"
#include "experiments/sweep/matching.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

void describe_data(const Source& source, const Data& data, Row& row) {
  row.set("shape", shape_text(data.array.shape)).set("dtype", api::name_of(data.array.type));
  if (data.step > 0)
    row.set(source.origin.simulation.labels()).set("series", source.series).set("time_step", data.step);
  row.set("input_hash", data.hash).set("rms", data.rms).set("raw_bytes", double(data.array.bytes()));
}

void describe_loss(const Measurement& result, Row& row) {
  const auto bytes = double(result.stream_bytes);
  const Errors& errors = result.errors;
  row.set("stream_bytes", bytes).set("ratio", result.ratio());
  row.set("bits_per_sample", 8 * bytes / double(result.decoded.count()))
      .set("relative_error", errors.relative_error());
  row.set("snr_db", errors.snr_db()).set("psnr_db", errors.psnr_db()).set("max_error", errors.max_error());
  row.set("decoded_hash", hash_of(result.decoded));
}

void describe_speed(const Measurement& result, Row& row) {
  const double gigabytes = double(result.decoded.bytes()) / 1e9;
  row.set("encode_ms", 1e3 * result.encode_seconds).set("decode_ms", 1e3 * result.decode_seconds);
  row.set("encode_gbs", gigabytes / result.encode_seconds)
      .set("decode_gbs", gigabytes / result.decode_seconds);
}

void judge(const Point& point, const Method& method, const Measurement& result, Row& row) {
  const double miss =
      result.errors.relative_error() / io::to_number(row.get("target_error")).value_or(NAN) - 1;
  if (point.reference && point.reference->finer == 1 && std::abs(miss) > 0.03) {
    row.set("note", "nearest error: " + io::number_text(std::round(100 * (1 + miss))) + "% of the target");
  }
  if (point.peer != nullptr) return;
  const api::Options& asked = (point.reference ? method : point.method).options;
  if (const std::string broken = missed_target(asked, result); !broken.empty())
    row.set("status", "failed").set("note", broken);
}

// The cases of one config share this state, which is freed with them.
struct SweepState {
  SpareArray spare;
  Matcher matcher;

  explicit SweepState(const Context& context) : matcher(context, spare) {}
};

Result run_point(const Point& point, const Context& context, SweepState& state) {
  const Data data = context.fields->get(*point.source, point.method.on_device());
  Row row;
  describe_data(*point.source, data, row);
  const Method method = state.matcher.resolve(point, row);
  const Array input = with_halo(input_for(point.peer, data), point.halo);
  const auto coder = make_coder(method, input.shape, input.type, *context.peers);
  const Measurement result = measure(*coder, input, point.repeats, state.spare);
  if (!point.labels.get("quality").empty()) row.set("setting", method.options.value);
  describe_loss(result, row);
  coder->describe_stream(row);
  row.set("device", device_name(input.on_device));
  // The runner cannot know how many threads a peer of the user's takes. The built-in workers take one.
  if (!input.on_device && (point.peer == nullptr || !point.peer->is_users))
    row.set("threads", coder->own_seconds() ? 1 : thread_count(method.options.threads));
  if (point.repeats > 0) {
    describe_speed(result, row);
    coder->describe_stages(input, result.decoded, row);
  }
  judge(point, method, result, row);
  if (point.details.bytes) describe_bytes(*coder, row);
  return {{row}, attachments_of(point, input, result)};
}

}  // namespace

std::vector<Case> plan_sweep(const Node& config, const Context& context) {
  const auto state = std::make_shared<SweepState>(context);
  std::vector<Case> cases;
  for (const Point& point : parse_points(config, context, {context.backend})) {
    cases.push_back({point.labels, [point, &context, state] { return run_point(point, context, *state); },
                     point.stamp(*context.peers)});
  }
  return cases;
}

}  // namespace undula::experiments
