#include "experiments/fields/source.hpp"

#include <algorithm>
#include <set>

#include "api/options.hpp"
#include "core/environment.hpp"
#include "experiments/solver/benchmark.hpp"
#include "experiments/support/files.hpp"
#include "io/array.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

constexpr double most_samples = 0x1p36;
constexpr int most_steps = 1000000;

// The port's `zline` gives these ratios on its two snapshots at mulfac 8.
constexpr double early_zline_ratio = 36.8, late_zline_ratio = 26;

std::optional<SampleType> parse_type(const Node& node) {
  if (!node) return {};
  return node.choice({"f32", "f64", "float32", "float64"}) % 2 == 0 ? SampleType::f32 : SampleType::f64;
}

void check_size(const Node& node, const Shape& shape) {
  double samples = 1;
  for (int axis = 0; axis < shape.axes; ++axis) samples *= double(shape.extent[axis]);
  if (samples == 0) node.refuse("the field has no samples");
  if (samples > most_samples) node.refuse("a field of an experiment is limited to 2^36 samples");
}

Origin file_origin(const Node& entry, const Node& name, const std::string& path) {
  io::Expected expected;
  if (entry["shape"]) expected.shape = entry["shape"].shape();
  if (io::format_of(path) == io::Format::raw) expected.type = parse_type(entry["dtype"]);
  const io::Array array = name.with_place([&] { return io::read_array(path, expected); });
  Origin origin = {.shape = array.shape, .path = path, .file_type = expected.type};
  for (const std::string& file : array.files) origin.file_stamp += " " + stamp_of(file);
  return origin;
}

Origin dataset_origin(const Node& entry) {
  const std::string& name = entry["dataset"].text();
  for (const std::string& path :
       {environment("UNDULA_DATA", "data") + "/" + name, solver::find_data_file(name)}) {
    if (io::file_exists(path)) return file_origin(entry, entry["dataset"], path);
  }
  return {.shape = {1, {1}},
          .missing =
              name +
              " is not in the folder that UNDULA_DATA names, nor among those that data/fetch.py has fetched"};
}

Origin formula_origin(const Node& entry) {
  constexpr Origin::Type types[] = {Origin::Type::sines, Origin::Type::noise, Origin::Type::shells};
  Origin origin = {types[entry["formula"].choice({"sines", "noise", "shells"})],
                   entry.required("shape").shape()};
  origin.seed = entry["seed"].integer_or(0, 0, 1 << 30);
  origin.non_finite = entry["non_finite"].flag_or(false);
  if (origin.type != Origin::Type::sines) return origin;
  for (const Node& item : entry.required("wavenumbers").items()) origin.wavenumbers.push_back(item.number());
  if (origin.wavenumbers.size() == 1)
    origin.wavenumbers.resize(origin.shape.axes, origin.wavenumbers.front());
  if (int(origin.wavenumbers.size()) != origin.shape.axes)
    entry["wavenumbers"].refuse("expected one value, or one per axis");
  return origin;
}

Origin snapshot_origin(const Simulation& simulation, const Node& time) {
  Origin origin = {.type = Origin::Type::snapshot,
                   .shape = simulation.shape(),
                   .missing = simulation.missing,
                   .simulation = simulation};
  const Triple extent = simulation.extent;
  if (io::to_number(io::unquoted(time.text()))) {
    origin.step = time.integer(1, most_steps);
    return origin;
  }
  const bool early = time.choice({"early", "late"}) == 0;
  if (origin.shape.axes == 3) origin.zline_ratio = early ? early_zline_ratio : late_zline_ratio;
  if (origin.shape.axes == 2) origin.step = early ? solver::early_step(extent) : solver::late_step(extent);
  return origin;
}

// Returns the one key that says where the samples come from. The other keys must suit it.
std::string_view origin_key(const Node& entry) {
  const Names origins = {"file", "dataset", "formula", "snapshot"};
  const Names formula_keys = {"wavenumbers", "seed", "non_finite"};
  Names keys = {"name", "shape", "dtype", "tile", "amplitude", "window", "unit_rms"};
  keys.insert(keys.end(), origins.begin(), origins.end());
  if (!entry["file"] && !entry["dataset"]) {
    if (!entry["snapshot"]) keys.insert(keys.end(), formula_keys.begin(), formula_keys.end());
    if (!entry["formula"]) keys.insert(keys.end(), {"model", "cell", "frequency"});
  }
  entry.allow(keys);
  const auto given = [&](std::string_view key) { return !entry[key].items().empty(); };
  if (std::count_if(origins.begin(), origins.end(), given) != 1) {
    entry.refuse("an entry needs exactly one of file, dataset, formula and snapshot");
  }
  return *std::find_if(origins.begin(), origins.end(), given);
}

Source source_of(const Node& entry, const std::string& name, const Origin& origin) {
  Source source = {entry["name"].text_or(name), origin, entry["tile"].integer_or(1, 1, 1024),
                   parse_type(entry["dtype"])};
  source.amplitude = entry["amplitude"].number_or(1);
  source.unit_rms = entry["unit_rms"].flag_or(false);
  check_size(entry, origin.shape);
  check_size(entry, source.tiled_shape());
  if (const Node& window = entry["window"]; window && origin.missing.empty()) {
    std::string text;
    for (const Node& item : window.items()) text += (text.empty() ? "" : ",") + item.text();
    source.window = window.with_place([&] { return io::parse_window(text, source.tiled_shape()); });
    check_size(window, source.shape());
  }
  return source;
}

void add_snapshots(const Node& entry, const std::string& folder, std::vector<Source>& sources) {
  const Simulation simulation = read_simulation(entry, folder, 16);
  const auto times = entry["snapshot"].items();
  for (const Node& time : times) {
    const Origin origin = snapshot_origin(simulation, time);
    const std::string when = normalized_name(time.text()), name = (io::to_number(when) ? "step " : "") + when;
    Source& source = sources.emplace_back(source_of(entry, name, origin));
    if (times.size() == 1) continue;
    source.series = entry["name"].text_or("wavefield");
    if (entry["name"]) source.name += " " + name;
  }
}

void add_sources(const Node& entry, const std::string& folder, std::vector<Source>& sources) {
  const std::string_view key = entry.type == Node::Type::scalar ? "file" : origin_key(entry);
  const Node& value = entry.type == Node::Type::scalar ? entry : entry[key];
  if (key == "snapshot") {
    add_snapshots(entry, folder, sources);
  } else if (key == "formula") {
    sources.push_back(source_of(entry, normalized_name(value.text()), formula_origin(entry)));
  } else {
    const Origin origin =
        key == "file" ? file_origin(entry, value, path_from(folder, value.text())) : dataset_origin(entry);
    sources.push_back(source_of(entry, stem_of(value.text()), origin));
  }
}

}  // namespace

std::string Origin::key() const {
  std::string text = std::to_string(int(type)) + "-" +
                     (type == Type::snapshot ? simulation.key() : shape_text(shape)) + "-" + path;
  for (const double number :
       {double(step), zline_ratio, double(seed), double(non_finite), double(file_type == SampleType::f64)}) {
    text += "-" + io::number_text(number);
  }
  for (const double number : wavenumbers) text += "-" + io::number_text(number);
  return text;
}

Shape Source::tiled_shape() const {
  Shape tiled = origin.shape;
  for (int axis = 0; axis < tiled.axes; ++axis) tiled.extent[axis] *= tile;
  return tiled;
}

Shape Source::shape() const { return window ? shape_of(*window, origin.shape.axes) : tiled_shape(); }

std::string Source::key() const {
  std::string text = origin.key() + " " + std::to_string(tile) +
                     (type ? std::string(api::name_of(*type)) : "") + " " + io::number_text(amplitude) +
                     (unit_rms ? " unit " : " ") + shape_text(shape());
  for (int axis = 0; window && axis < origin.shape.axes; ++axis)
    text += " " + std::to_string(window->begin[axis]);
  return text;
}

std::string Source::stamp() const {
  return origin.type == Origin::Type::snapshot ? origin.simulation.key() : origin.file_stamp;
}

std::vector<Source> parse_sources(const Node& data, const std::string& folder) {
  std::vector<Source> sources;
  std::set<std::string> names;
  for (const Node& entry : data.items()) {
    const size_t first = sources.size();
    add_sources(entry, folder, sources);
    for (size_t i = first; i < sources.size(); ++i) {
      if (!names.insert(normalized_name(sources[i].name)).second)
        entry.refuse("two entries are called " + io::cited(sources[i].name) + "; give one a name");
    }
  }
  return sources;
}

}  // namespace undula::experiments
