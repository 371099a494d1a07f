#include "experiments/imaging/requests.hpp"

#include "core/codecs.hpp"
#include "core/failure.hpp"
#include "experiments/peers/peers.hpp"
#include "experiments/runner/machine.hpp"
#include "undula/undula.hpp"

namespace undula::experiments {
namespace {

std::string read_codec(const Node& codec, std::string_view own_name) {
  Names names = {own_name};
  for (const CodecRow& row : codec_table()) names.push_back(row.name);
  for (const PeerRow& row : peer_table()) names.push_back(row.name);
  return std::string(names[codec.choice(names)]);
}

// The keys that a codec's values may come under.
Names quality_keys(const PeerRow* peer) {
  if (peer == nullptr) return {"scale", "step", "snr", "max_error"};
  return peer->quality ? Names{api::name_of(*peer->quality)} : Names{};
}

void read_values(const Node& entry, Names keys, Ladder& ladder) {
  const size_t choices = keys.size();
  const std::string example = choices == 0 ? "" : std::string(keys.front());
  keys.emplace_back("codec");
  entry.allow(keys);
  if (choices == 0) return;
  if (entry.children.size() != 2)
    entry.refuse(ladder.method.codec + " needs exactly one setting, such as '" + example + "'");
  const Node& values = entry.children[entry.children[0].key == "codec" ? 1 : 0];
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

Row Ladder::labels(double value) const {
  return key.empty() ? Row() : Row().set("quality", key).set("value", value);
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
  const Triple extent = node.blame([&] {
    return solver::extent_of({shape.extent, shape.extent + shape.axes});
  });
  if (solver::shortest_side(extent) < least_side)
    node.refuse("every side needs at least " + std::to_string(least_side) + " cells");
  return extent;
}

std::string read_model(const Node& model) {
  return model.blame([&] { return solver::resolve_model(plain_name(model.text_or("auto"))); });
}

Row labels_of(const std::string& model, Triple extent, api::Backend backend) {
  std::string shape;
  for (const uint64_t length : solver::shape_of(extent))
    shape += (shape.empty() ? "" : "x") + std::to_string(length);
  return Row().set("model", model).set("shape", shape).set("backend", api::name_of(backend));
}

Case guarded_case(const Row& labels, const std::function<Finding()>& run) {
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
