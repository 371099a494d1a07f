#include "experiments/sweep/axes.hpp"

#include <algorithm>

#include "experiments/peers/peers.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

constexpr std::string_view quality_keys[] = {"mulfac", "scale", "step", "snr", "max_error", "ratio"};

std::string parse_codec(const Node& node, const Peers& peers) {
  Names names = peers.codec_names();
  names.insert(names.begin(), "auto");
  return std::string(names[node.choice(names)]);
}

bool is_cast(const Point& point) { return point.peer != nullptr && !point.peer->quality; }

// An option at its default has an empty `text`, so its rows are named as those of a sweep without that option
// are.
void add_variant(Point& point, std::string_view column, const std::string& value, const std::string& text) {
  const std::string variant = point.labels.get("variant");
  point.labels.set(column, value)
      .set("variant", variant + (variant.empty() || text.empty() ? "" : " ") + text);
}

Axis codec_axis(const Node& codecs, const Peers& peers) {
  Axis axis;
  for (const Node& item : codecs.items()) {
    axis.emplace_back([name = parse_codec(item, peers), &peers](Point& point) {
      point.peer = peers.find(name);
      point.method.codec = name;
      point.labels.set("codec", name);
      return true;
    });
  }
  return axis;
}

// The key of `value` is one of quality_keys.
void set_quality(const Node& value, api::Options& options) {
  options.quality = value.key == "mulfac" ? Quality::step : api::parse_quality(value.key);
  options.value = options.quality == Quality::max_error && value.number() == 0 ? 0 : value.positive();
  if (value.key == "mulfac") options.value = 1 / options.value;
}

Choice direct_choice(const Node& value) {
  api::Options options;
  set_quality(value, options);
  return [options, key = value.key, number = value.number()](Point& point) {
    point.method.options.quality = options.quality;
    point.method.options.value = options.value;
    point.labels.set("quality", key).set("value", number);
    return true;
  };
}

Choice matching_choice(const Node& entry, const Node& value, const Peers& peers) {
  Reference reference = {{parse_codec(entry.required("codec"), peers)},
                         Quality::step,
                         entry["finer"] ? entry["finer"].positive() : 1};
  if (entry["by"]) reference.by = Quality(entry["by"].choice({"scale", "step", "snr", "max_error"}));
  if (entry["finer"] && reference.by == Quality::snr) entry["finer"].refuse("an SNR has no step to divide");
  set_quality(value, reference.method.options);
  const std::string text = reference.method.codec + " " + value.key + " " + io::number_text(value.number());
  return [reference, text, finer = entry["finer"] ? io::number_text(reference.finer) : ""](Point& point) {
    point.reference = reference;
    point.labels.set("quality", "same_error").set("value", text);
    const std::string by(api::name_of(reference.by));
    if (reference.by != Quality::step && point.peer == nullptr) add_variant(point, "by", by, "by " + by);
    if (!finer.empty()) add_variant(point, "finer", finer, finer + "x finer");
    return true;
  };
}

void add_matching_choices(const Node& entry, const Peers& peers, Axis& axis) {
  Names keys = {"codec", "by", "finer"};
  keys.insert(keys.end(), std::begin(quality_keys), std::end(quality_keys));
  entry.allow(keys);
  const size_t before = axis.size();
  for (const std::string_view key : quality_keys) {
    for (const Node& value : entry[key].items()) axis.push_back(matching_choice(entry, value, peers));
  }
  if (axis.size() == before)
    entry.refuse("the codec to match needs a mulfac, scale, step, snr, max_error or ratio");
}

// The first choice stands for a point that the axis means nothing to, and sets nothing in it.
Axis only_for(const std::function<bool(const Point&)>& applies, Axis axis) {
  for (size_t i = 0; i < axis.size(); ++i) {
    axis[i] = [applies, choose = axis[i], i](Point& point) {
      return applies(point) ? choose(point) : i == 0;
    };
  }
  return axis;
}

Axis quality_axis(const Node& sweep, const Peers& peers) {
  Axis axis;
  for (const std::string_view key : quality_keys) {
    for (const Node& value : sweep[key].items()) axis.push_back(direct_choice(value));
  }
  for (const Node& entry : sweep["same_error"].items()) add_matching_choices(entry, peers, axis);
  if (axis.empty()) {
    axis.emplace_back([&sweep](Point& point) -> bool {
      sweep.refuse(point.method.codec +
                   " needs a quality: mulfac, scale, step, snr, max_error, ratio or same_error");
    });
  }
  return only_for([](const Point& point) { return !is_cast(point); }, axis);
}

// These are an option's own cell, and its words in the `variant` column.
using Cells = std::pair<std::string, std::string>;

// `set` takes what `parse` made of one value, and gives its Cells.
template <class Parse, class Set>
Axis option_axis(const Node& values, std::string_view column, Parse parse, Set set) {
  Axis axis;
  for (const Node& value : values.items()) {
    axis.emplace_back([parsed = parse(value), column, set](Point& point) {
      const auto [cell, text] = set(point.method.options, parsed);
      add_variant(point, column, cell, text);
      return true;
    });
  }
  return axis;
}

Axis transform_axis(const Node& values) {
  const auto set = [](api::Options& options, std::optional<Transform> transform) {
    options.transform = transform;
    const std::string name(transform ? api::name_of(*transform) : "auto");
    return Cells(name, transform ? name : "");
  };
  return option_axis(values, "transform", parse_transform, set);
}

Axis centres_axis(const Node& values) {
  return option_axis(values, "bin_centres", std::mem_fn(&Node::flag),
                     [](api::Options& options, bool centres) {
                       options.bin_centres = centres;
                       return centres ? Cells("true", "centres") : Cells("false", "edges");
                     });
}

Axis halo_axis(const Node& values) {
  Axis axis;
  for (const Node& value : values.items()) {
    axis.emplace_back([halo = value.integer(0, 64)](Point& point) {
      point.halo = halo;
      add_variant(point, "halo", std::to_string(halo), halo == 0 ? "" : "halo " + std::to_string(halo));
      return true;
    });
  }
  return axis;
}

Axis threads_axis(const Node& values) {
  const auto parse = [](const Node& value) { return value.integer(1, api::max_threads); };
  return option_axis(values, "threads", parse, [](api::Options& options, int threads) {
    options.threads = threads;
    return Cells(std::to_string(threads), std::to_string(threads) + (threads == 1 ? " thread" : " threads"));
  });
}

struct TuningField {
  std::string_view name;
  void (*set)(gpu::Tuning& tuning, int value);
};

constexpr TuningField tuning_fields[] = {
    {"slab_planes", [](gpu::Tuning& tuning, int value) { tuning.slab_planes = value; }},
    {"prefetch", [](gpu::Tuning& tuning, int value) { tuning.prefetch = value; }},
    {"copy_threads", [](gpu::Tuning& tuning, int value) { tuning.copy_threads = value; }},
    {"copy_lookup", [](gpu::Tuning& tuning, int value) { tuning.copy_lookup = value; }},
    {"plain_coder", [](gpu::Tuning& tuning, int value) { tuning.plain_coder = value; }},
    {"batch_blocks", [](gpu::Tuning& tuning, int value) { tuning.batch_blocks = uint32_t(value); }},
};

void add_tuning_axes(const Node& tuning, std::vector<Axis>& axes) {
  Names names;
  for (const TuningField& field : tuning_fields) names.push_back(field.name);
  tuning.allow(names);
  const auto parse = [](const Node& value) { return value.integer(0, 1 << 30); };
  const auto applies = [](const Point& point) { return point.method.on_device() && point.peer == nullptr; };
  for (const TuningField& field : tuning_fields) {
    const auto set = [field](api::Options& options, int value) {
      field.set(options.tuning, value);
      return Cells(std::to_string(value), std::string(field.name) + "=" + std::to_string(value));
    };
    axes.push_back(only_for(applies, option_axis(tuning[field.name], field.name, parse, set)));
  }
}

// A coder that cannot run on a backend takes the one where it can, once.
Axis backend_axis(const Node& values, std::vector<api::Backend> backends, const Peers& peers) {
  if (values.items().size() > 3) values.refuse("there are only three backends");
  if (!values.items().empty()) backends.clear();
  for (const Node& value : values.items())
    backends.push_back(api::Backend(1 + value.choice({"reference", "cpu", "gpu"})));
  Axis axis;
  std::vector<api::Backend> earlier;
  for (const api::Backend asked : backends) {
    axis.emplace_back([asked, earlier, &peers](Point& point) {
      const api::Backend backend = peers.nearest_backend(point.method.codec, asked);
      point.method.options.backend = backend;
      point.labels.set("backend", api::name_of(backend));
      return std::none_of(earlier.begin(), earlier.end(), [&](auto other) {
        return peers.nearest_backend(point.method.codec, other) == backend;
      });
    });
    earlier.push_back(asked);
  }
  return axis;
}

}  // namespace

std::vector<Axis> parse_axes(const Node& sweep, const std::vector<api::Backend>& backends,
                             const Peers& peers) {
  const auto is_ans = [](const Point& point) { return point.method.codec == "ans"; };
  const auto is_ours = [](const Point& point) { return point.peer == nullptr; };
  const auto on_host = [](const Point& point) { return !point.method.on_device(); };
  std::vector<Axis> axes = {
      codec_axis(sweep.required("codecs"), peers),
      quality_axis(sweep, peers),
      only_for(is_ans, transform_axis(sweep["transforms"])),
      only_for(is_ans, centres_axis(sweep["bin_centres"])),
      only_for(is_ours, halo_axis(sweep["halo"])),
      backend_axis(sweep["backends"], backends, peers),
      only_for(on_host, threads_axis(sweep["threads"])),
  };
  add_tuning_axes(sweep["tuning"], axes);
  std::erase_if(axes, [](const Axis& axis) { return axis.empty(); });
  return axes;
}

}  // namespace undula::experiments
