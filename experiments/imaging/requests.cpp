#include "experiments/imaging/requests.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "experiments/peers/peers.hpp"
#include "experiments/support/machine.hpp"
#include "undula/undula.hpp"

namespace undula::experiments {
namespace {

std::string read_codec(const Node& codec, const std::vector<OwnMethod>& own, const Peers& peers) {
  Names names = peers.codec_names();
  for (const OwnMethod& method : own) names.insert(names.begin(), method.name);
  return std::string(names[codec.choice(names)]);
}

// Lists the keys that a codec's values may come under.
Names ladder_keys(const Peer* peer) {
  if (peer == nullptr) return {"scale", "step", "snr", "max_error", "ratio"};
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
  if (key == "budget") return key;
  return std::string(method.options.transform ? api::name_of(*method.options.transform) : "");
}

Row Ladder::labels(double value) const {
  Row row = Row().set("variant", variant());
  return key.empty() ? row : row.set("quality", key).set("value", value);
}

Ladder read_ladder(const Node& entry, api::Backend backend, const Context& context,
                   const std::vector<OwnMethod>& own) {
  Ladder ladder;
  ladder.method.codec = read_codec(entry.required("codec"), own, *context.peers);
  ladder.method.options.backend = backend;
  ladder.method.options.threads = context.threads;
  if (const auto method = std::ranges::find(own, ladder.method.codec, &OwnMethod::name);
      method != own.end()) {
    read_values(entry, method->keys, ladder);
    if (method->name == store_method && ladder.key != "budget")
      ladder.method.options.quality = api::parse_quality(ladder.key);
    return ladder;
  }
  const Peer* peer = context.peers->find(ladder.method.codec);
  ladder.ours = peer == nullptr;
  read_values(entry, ladder_keys(peer), ladder);
  if (!ladder.key.empty()) ladder.method.options.quality = api::parse_quality(ladder.key);
  if (backend == api::Backend::gpu &&
      context.peers->nearest_backend(ladder.method.codec, backend) != backend) {
    entry.refuse(ladder.method.codec + " runs on the CPU only, and this solver runs on the GPU");
  }
  return ladder;
}

api::Backend read_backend(const Node& config, const Context& context) {
  constexpr api::Backend backends[] = {api::Backend::reference, api::Backend::cpu, api::Backend::gpu};
  return config["backend"] ? backends[config["backend"].choice({"reference", "cpu", "gpu"})]
                           : context.backend;
}

Row labels_of(const Simulation& simulation, api::Backend backend) {
  return simulation.labels()
      .set("shape", shape_text(simulation.shape()))
      .set("backend", api::name_of(backend));
}

Case guarded_case(const Simulation& simulation, const Row& labels, const std::function<Result()>& run) {
  const auto guarded = [run, missing = simulation.missing, on_device = labels.get("backend") == "gpu"] {
    if (!missing.empty()) throw Absent{missing};
    if (on_device && !has_gpu()) throw Absent{why_no_gpu()};
    try {
      return run();
    } catch (const Error& error) {
      throw Failure(Fault(error.status()), error.what());
    }
  };
  return {labels, guarded, simulation.key()};
}

}  // namespace undula::experiments
