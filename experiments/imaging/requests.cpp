#include "experiments/imaging/requests.hpp"

#include <algorithm>

#include "core/codecs.hpp"
#include "core/failure.hpp"
#include "experiments/peers/peers.hpp"
#include "experiments/support/machine.hpp"
#include "undula/undula.hpp"

namespace undula::experiments {
namespace {

std::string read_codec(const Node& codec, std::string_view own_name) {
  Names names = {own_name};
  for (const CodecRow& row : codec_table()) names.push_back(row.name);
  for (const PeerRow& row : peer_table()) names.push_back(row.name);
  return std::string(names[codec.choice(names)]);
}

// Lists the keys that a codec's values may come under.
Names quality_keys(const PeerRow* peer) {
  if (peer == nullptr) return {"scale", "step", "snr", "max_error"};
  return peer->quality ? Names{api::name_of(*peer->quality)} : Names{};
}

void read_values(const Node& entry, const Names& settings, Ladder& ladder) {
  Names keys = settings;
  keys.emplace_back("codec");
  if (ladder.method.codec == "ans") keys.emplace_back("transform");
  entry.allow(keys);
  if (const Node& transform = entry["transform"])
    ladder.method.options.transform = parse_transform(transform);
  if (settings.empty()) return;
  const auto given = [&](std::string_view key) { return bool(entry[key]); };
  if (std::ranges::count_if(settings, given) != 1)
    entry.refuse(ladder.method.codec + " needs exactly one setting, such as '" +
                 std::string(settings.front()) + "'");
  const Node& values = entry[*std::ranges::find_if(settings, given)];
  ladder.key = values.key;
  ladder.values.clear();
  for (const Node& value : values.items()) ladder.values.push_back(value.positive());
  if (ladder.values.empty()) values.refuse("expected at least one value");
}

}  // namespace

Method Ladder::at(double value) const {
  Method chosen = method;
  chosen.options.value = value;
  return chosen;
}

std::string Ladder::variant() const {
  return std::string(method.options.transform ? api::name_of(*method.options.transform) : "");
}

Row Ladder::labels(double value) const {
  Row row = Row().set("variant", variant());
  return key.empty() ? row : row.set("quality", key).set("value", value);
}

Ladder read_ladder(const Node& entry, api::Backend backend, int threads, const OwnMethod& own) {
  Ladder ladder;
  ladder.method.codec = read_codec(entry.required("codec"), own.name);
  ladder.method.options.backend = backend;
  ladder.method.options.threads = threads;
  if (ladder.method.codec == own.name) {
    read_values(entry, own.keys, ladder);
    return ladder;
  }
  const PeerRow* peer = find_peer(ladder.method.codec);
  ladder.ours = peer == nullptr;
  read_values(entry, quality_keys(peer), ladder);
  if (!ladder.key.empty()) ladder.method.options.quality = api::parse_quality(ladder.key);
  if (backend == api::Backend::gpu && nearest_backend(ladder.method.codec, backend) != backend) {
    entry.refuse(ladder.method.codec + " runs on the CPU only, and this solver runs on the GPU");
  }
  return ladder;
}

Triple read_extent(const Node& node, int least_side) {
  const Shape shape = node.shape();
  const Triple extent = node.with_place([&] {
    return solver::extent_of({shape.extent, shape.extent + shape.axes});
  });
  if (solver::shortest_side(extent) < least_side)
    node.refuse("every side needs at least " + std::to_string(least_side) + " cells");
  return extent;
}

std::string read_model(const Node& model) {
  return model.with_place([&] { return solver::resolve_model(normalized_name(model.text_or("auto"))); });
}

Row labels_of(const std::string& model, Triple extent, api::Backend backend) {
  std::string shape;
  for (const uint64_t length : solver::shape_of(extent))
    shape += (shape.empty() ? "" : "x") + std::to_string(length);
  return Row().set("model", model).set("shape", shape).set("backend", api::name_of(backend));
}

Case guarded_case(const Row& labels, const std::function<Result()>& run) {
  return {labels, [run, on_device = labels.get("backend") == "gpu"] {
            if (on_device && !has_gpu()) throw Absent{why_no_gpu()};
            try {
              return run();
            } catch (const Error& error) {
              throw Failure(Fault(error.status()), error.what());
            }
          }};
}

}  // namespace undula::experiments
