#include "experiments/sweep/points.hpp"

#include <algorithm>
#include <map>

#include "experiments/fields/store.hpp"
#include "experiments/support/machine.hpp"
#include "experiments/sweep/axes.hpp"
#include "experiments/sweep/measure.hpp"

namespace undula::experiments {
namespace {

using Sources = std::vector<std::shared_ptr<const Source>>;

// A name picks one source, or all of a series.
class Catalogue {
 public:
  explicit Catalogue(const std::vector<Source>& sources) {
    for (const Source& source : sources) {
      all_.push_back(std::make_shared<const Source>(source));
      by_name_[normalized_name(source.name)].push_back(all_.back());
      if (!source.series.empty()) by_name_[normalized_name(source.series)].push_back(all_.back());
    }
  }

  Sources pick(const Node& names) const {
    Sources picked = names.items().empty() ? all_ : Sources();
    for (const Node& name : names.items()) {
      const auto found = by_name_.find(normalized_name(name.text()));
      if (found == by_name_.end()) refuse(name);
      picked.insert(picked.end(), found->second.begin(), found->second.end());
      if (picked.size() > max_cases) break;
    }
    return picked;
  }

 private:
  [[noreturn]] void refuse(const Node& name) const {
    Names names;
    for (const auto& [known, sources] : by_name_) names.emplace_back(known);
    name.refuse("no entry of the config's data is called '" + name.text() + "'; " +
                suggestion(name.text(), names));
  }

  Sources all_;
  std::map<std::string, Sources> by_name_;
};

// A sweep that lists none records what the config's figures draw. Details have the names of those figures.
Details parse_details(const Node& sweep, const Node& figures) {
  const Names names = {"slices", "histogram", "spectrum", "bytes"};
  bool wanted[4] = {};
  for (const Node& detail : sweep["details"].items()) wanted[detail.choice(names)] = true;
  for (const Node& figure : sweep["details"] ? std::span<const Node>() : figures.items()) {
    const auto found = std::find(names.begin(), names.end(),
                                 normalized_name((figure["type"] ? figure["type"] : figure).text()));
    if (found != names.end()) wanted[found - names.begin()] = true;
  }
  return {wanted[0], wanted[1], wanted[2], wanted[3]};
}

void expand(const Point& point, std::span<const Axis> axes, std::vector<Point>& points) {
  if (axes.empty()) {
    points.push_back(point);
    return;
  }
  for (const Choice& choose : axes.front()) {
    Point chosen = point;
    if (choose(chosen)) expand(chosen, axes.subspan(1), points);
  }
}

// Slices are large, so of a list of qualities only the middle one keeps them.
void thin_slices(std::span<Point> points) {
  std::map<std::string, std::vector<Point*>> curves;
  for (Point& point : points) {
    const Row& labels = point.labels;
    if (point.details.slices)
      curves[labels.get("codec") + labels.get("backend") + labels.get("variant") + labels.get("quality")]
          .push_back(&point);
  }
  for (auto& [name, curve] : curves) {
    for (Point* point : curve) point->details.slices = point == curve[curve.size() / 2];
  }
}

Point first_point(const Node& sweep, const Node& config, const Context& context) {
  Point point = {nullptr,
                 {},
                 {},
                 parse_details(sweep, config["figures"]),
                 sweep["repeats"].integer_or(default_repeats, 0, 10000)};
  point.method.options.threads = context.threads;
  point.labels.set("sweep", sweep["name"].text_or(""));
  for (const char* column : {"data", "codec", "backend", "variant", "quality", "value"})
    point.labels.set(column, "");
  return point;
}

// Says whether the config's `only`, if it has one, lets the point through.
bool is_wanted(const Point& point, const Node& only) {
  return std::all_of(only.children.begin(), only.children.end(), [&](const Node& column) {
    const std::string label = normalized_name(point.labels.get(column.key));
    return std::ranges::any_of(column.items(),
                               [&](const Node& value) { return normalized_name(value.text()) == label; });
  });
}

}  // namespace

std::string Point::stamp(const Peers& peers) const {
  return source->stamp() + peers.stamp(method.codec) +
         (reference ? peers.stamp(reference->method.codec) : "");
}

std::vector<Point> parse_points(const Node& config, const Context& context,
                                const std::vector<api::Backend>& backends) {
  const Catalogue catalogue(parse_sources(config.required("data"), context.folder));
  const Node& only = config["only"];
  only.allow({"sweep", "data", "codec", "backend", "variant", "quality"});
  std::vector<Point> points;
  double combinations = 0;
  for (const Node& sweep : config.required("sweep").items()) {
    sweep.allow({"name", "data", "codecs", "mulfac", "scale", "step", "snr", "max_error", "ratio",
                 "same_error", "transforms", "bin_centres", "halo", "backends", "threads", "tuning",
                 "repeats", "details"});
    const std::vector<Axis> axes = parse_axes(sweep, backends, *context.peers);
    const Sources sources = catalogue.pick(sweep["data"]);
    Point point = first_point(sweep, config, context);
    auto product = double(sources.size());
    for (const Axis& axis : axes) product *= double(axis.size());
    combinations += product;
    if (combinations > max_cases)
      sweep.refuse("a config is limited to " + std::to_string(max_cases) + " combinations");
    for (const auto& source : sources) {
      const size_t first = points.size();
      point.source = source;
      point.labels.set("data", source->name);
      expand(point, axes, points);
      thin_slices(std::span(points).subspan(first));
    }
  }
  std::erase_if(points, [&](const Point& point) { return !is_wanted(point, only); });
  for (const Point& point : points) {
    if (!point.method.on_device() || has_gpu()) context.fields->announce(*point.source);
  }
  return points;
}

}  // namespace undula::experiments
