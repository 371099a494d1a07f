#include "experiments/validation/validation.hpp"

#include "experiments/metrics/differences.hpp"
#include "experiments/peers/own_coder.hpp"
#include "experiments/peers/peers.hpp"
#include "experiments/support/machine.hpp"
#include "experiments/sweep/matching.hpp"
#include "experiments/sweep/measure.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

// This is what the oracle makes of a point. Neighbouring points differ in their backend alone, and share it.
struct Expected {
  std::string key;
  std::unique_ptr<OwnCoder> oracle;
  double rms = 0;
  std::vector<std::byte> stream;
  Array decoded;
  std::string broken;

  void prepare(const Point& point, const Context& context) {
    std::string wanted = point.source->key();
    for (const char* column : {"codec", "quality", "value", "transform", "bin_centres"})
      wanted += "|" + point.labels.get(column);
    if (wanted == key) return;
    key.clear();
    Method method = point.method;
    method.options.backend = api::Backend::reference;
    method.options.threads = context.threads;
    method.options.tuning = {};
    const Array input = context.fields->get(*point.source, false).array;
    oracle = std::make_unique<OwnCoder>(method, input.shape, input.type);
    const Measurement result = measure(*oracle, input, 0);
    rms = oracle->rms(input);
    stream = oracle->copy_stream();
    decoded = result.decoded;
    broken = missed_target(method.options, result);
    key = wanted;
  }
};

// A stage gives its first difference from the oracle, or nothing.
void check_stage(Row& row, const std::string& stage, const std::function<std::string()>& check) {
  std::string difference;
  try {
    difference = check();
  } catch (const Failure& failure) {
    difference = failure.what();
  }
  row.set(stage, difference.empty() ? "same" : "DIFFERS");
  if (difference.empty()) return;
  const std::string note = row.get("note");
  row.set("status", "failed").set("note", note + (note.empty() ? "" : "; ") + stage + ": " + difference);
}

Array blank_like(const Array& array, bool on_device) {
  Array blank = new_array_like(array, on_device);
  fill_bytes(blank, 0xA5);
  return blank;
}

// Two coders agree on the levels of the quantizer if the oracle decodes their streams alike.
void check_encoder(OwnCoder& coder, const Array& input, Expected& expected, int rank, Row& row) {
  check_stage(row, "rms", [&] {
    const double rms = coder.rms(input);
    return bits_as<uint64_t>(rms) == bits_as<uint64_t>(expected.rms)
               ? ""
               : io::number_text(rms) + ", not " + io::number_text(expected.rms);
  });
  std::vector<std::byte> stream;
  check_stage(row, "levels", [&] {
    coder.encode(input);
    stream = coder.copy_stream();
    if (stream == expected.stream) return std::string();
    const Array decoded = blank_like(expected.decoded, false);
    expected.oracle->replace_stream(stream);
    expected.oracle->decode(decoded);
    return sample_difference(expected.decoded, decoded, rank);
  });
  if (stream.empty()) return;
  check_stage(row, "coder", [&] { return body_difference(expected.stream, stream); });
  check_stage(row, "stream", [&] { return byte_difference(expected.stream, stream); });
}

void check_decoder(OwnCoder& coder, const Array& input, const Expected& expected, int rank, Row& row) {
  coder.replace_stream(expected.stream);
  const auto decode = [&](const Window& window, int named_rank) {
    const Array wanted = window_of(expected.decoded, window);
    const Array decoded = blank_like(window_of(input, window), input.on_device);
    coder.decode(decoded, window);
    coder.stream_bytes();
    return sample_difference(wanted, decoded, named_rank);
  };
  Window inner = whole(input.shape);
  for (int axis = 0; axis < input.shape.axes; ++axis) {
    inner.begin[axis] = inner.end[axis] * 2 / 7;
    inner.end[axis] -= inner.end[axis] / 5;
  }
  check_stage(row, "decode", [&] { return decode(whole(input.shape), rank); });
  check_stage(row, "window", [&] { return decode(inner, 0); });
}

Result validate_codec(const Point& point, const Context& context, Expected& expected) {
  const Data data = context.fields->get(*point.source, point.method.on_device());
  expected.prepare(point, context);
  Row row;
  row.set("shape", shape_text(data.array.shape)).set("input_hash", data.hash);
  row.set("device", device_name(data.array.on_device)).set("stream_bytes", double(expected.stream.size()));
  if (!expected.broken.empty())
    row.set("status", "failed").set("note", "the oracle misses its target: " + expected.broken);
  std::optional<OwnCoder> coder;
  // A backend that declines what the oracle takes has failed too.
  check_stage(row, "plan", [&] {
    coder.emplace(point.method, data.array.shape, data.array.type);
    return "";
  });
  if (!coder) return {{row}};
  // A difference is not given a block if the blocks do not follow the order of the samples.
  const Header header = api::inspect(expected.stream);
  const int rank = header.components ? 0 : header.rank;
  const Array input = with_halo(data.array, point.halo);
  check_encoder(*coder, input, expected, rank, row);
  check_decoder(*coder, input, expected, rank, row);
  return {{row}};
}

// A cast has no oracle but its own CPU version.
Result validate_cast(const Point& point, const Context& context) {
  const auto decoded_by = [&](const Method& method) {
    const Array input = input_for(point.peer, context.fields->get(*point.source, method.on_device()));
    return measure(*make_coder(method, input.shape, input.type, *context.peers), input, 0).decoded;
  };
  Method on_host = point.method;
  on_host.options.backend = api::Backend::cpu;
  const Array expected = decoded_by(on_host);
  Row row;
  check_stage(row, "decode", [&] { return sample_difference(expected, decoded_by(point.method), 0); });
  return {{row}};
}

bool can_validate(const Point& point) {
  if (const Peer* peer = point.peer) {
    return !peer->quality && point.method.on_device() && point.source->type != SampleType::f64;
  }
  api::Options options = point.method.options;
  options.codec = api::parse_codec(point.method.codec);
  options.backend = api::Backend::reference;
  try {
    return api::resolve(point.source->shape(), options).settings.codec != Codec::cvx;
  } catch (const Failure&) {
    return false;
  }
}

}  // namespace

std::vector<Case> plan_validation(const Node& config, const Context& context) {
  for (const Node& sweep : config["sweep"].items()) {
    if (sweep["same_error"]) sweep["same_error"].refuse("a validation takes the other qualities only");
  }
  const auto expected = std::make_shared<Expected>();
  std::vector<Case> cases;
  bool lacks_gpu = false;
  for (const Point& point : parse_points(config, context, {api::Backend::cpu, api::Backend::gpu})) {
    const bool runnable = !point.method.on_device() || has_gpu();
    lacks_gpu = lacks_gpu || !runnable;
    if (!runnable || !can_validate(point)) continue;
    const auto run = [point, &context, expected] {
      return point.peer == nullptr ? validate_codec(point, context, *expected)
                                   : validate_cast(point, context);
    };
    cases.push_back({point.labels, run, point.source->stamp()});
  }
  const auto explain = []() -> Result { throw Absent{"THE GPU BACKEND WAS NOT VALIDATED: " + why_no_gpu()}; };
  if (lacks_gpu) cases.push_back({Row().set("backend", "gpu"), explain});
  return cases;
}

}  // namespace undula::experiments
