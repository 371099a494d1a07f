#include "experiments/runner/report_keys.hpp"

#include "experiments/runner/kinds.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

// A selection maps columns to the values that they may have.
void check_selection(const Node& selection) {
  if (selection && selection.type != Node::Type::map) selection.refuse("expected 'column: value' pairs");
  for (const Node& column : selection.children) {
    for (const Node& value : column.items()) value.text();
  }
}

void check_texts(const Node& node, const Names& keys) {
  for (const std::string_view key : keys) node[key].text_or("");
}

// This must agree with `inches_of` in analysis/page.py.
void check_width(const Node& width) {
  if (!width) return;
  const std::string text = io::lower_case(io::unquoted(width.text()));
  const std::pair<const char*, double> units_per_inch[] = {{"mm", 25.4}, {"cm", 2.54}, {"in", 1}, {"pt", 72}};
  for (const auto& [unit, per_inch] : units_per_inch) {
    if (!text.ends_with(unit)) continue;
    const double inches = io::to_number(io::unquoted(text.substr(0, text.size() - 2))).value_or(0) / per_inch;
    if (inches >= 2 && inches <= 40) return;
  }
  width.refuse("expected a width of 2 to 40 inches with its unit (mm, cm, in or pt), such as 85mm");
}

void check_slice_axes(const Node& axes) {
  if (axes && axes.items().size() != 2) axes.refuse("expected two axes: the field's first and its last");
  for (const Node& axis : axes.items()) {
    axis.allow({"name", "unit", "spacing", "origin"});
    check_texts(axis, {"name", "unit"});
    if (axis["spacing"]) axis["spacing"].positive();
    axis["origin"].number_or(0);
  }
}

void check_figure(const Node& figure) {
  if (figure.type == Node::Type::scalar) {
    figure.choice(figure_types());
    return;
  }
  Names keys = {"type", "title", "caption", "where", "baseline", "width", "main"};
  if (figure["type"] && normalized_name(figure["type"].text()) == "slices")
    keys.insert(keys.end(), {"axes", "transpose", "upward"});
  figure.allow(keys);
  figure.required("type").choice(figure_types());
  check_width(figure["width"]);
  check_slice_axes(figure["axes"]);
  for (const char* key : {"main", "transpose", "upward"}) figure[key].flag_or(false);
  check_texts(figure, {"title", "caption", "baseline"});
  check_selection(figure["where"]);
}

void check_claim(const Node& claim) {
  claim.allow({"number", "text", "published", "hardware", "tolerance", "column", "where", "over", "equals",
               "needs_amd", "shape", "note", "basis"});
  for (const char* key : {"number", "text", "column", "where"}) claim.required(key);
  check_texts(claim, {"number", "text", "column", "hardware", "note"});
  for (const char* key : {"where", "over", "equals"}) check_selection(claim[key]);
  claim["needs_amd"].flag_or(false);
  if (claim["basis"]) claim["basis"].choice({"published", "calibration", "calibrated_data", "unpublished"});
  if (claim["shape"]) claim["shape"].text();
  if (claim["equals"]) return;
  const auto published = claim.required("published").items();
  if (published.size() > 2) claim["published"].refuse("expected a value, or a range of two");
  for (const Node& value : published) value.positive();
  if (claim.required("tolerance").number() < 0) claim["tolerance"].refuse("the value must not be negative");
}

}  // namespace

void check_report_keys(const Node& config) {
  check_texts(config, {"title", "description"});
  for (const Node& figure : config["figures"].items()) check_figure(figure);
  for (const Node& format : config["formats"].items()) format.choice({"pdf", "svg", "png"});
  check_width(config["width"]);
  for (const Node& claim : config["claims"].items()) check_claim(claim);
}

}  // namespace undula::experiments
