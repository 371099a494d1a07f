#include "experiments/peers/peers.hpp"
#include "experiments/runner/job.hpp"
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

void check_figure(const Node& figure) {
  if (figure.type == Node::Type::scalar) {
    figure.choice(figure_types());
    return;
  }
  figure.allow({"type", "title", "caption", "where", "baseline"});
  figure.required("type").choice(figure_types());
  check_texts(figure, {"title", "caption", "baseline"});
  check_selection(figure["where"]);
}

void check_claim(const Node& claim) {
  claim.allow({"number", "text", "published", "hardware", "tolerance", "column", "where", "over", "equals",
               "needs_amd", "shape", "note"});
  for (const char* key : {"number", "text", "column", "where"}) claim.required(key);
  check_texts(claim, {"number", "text", "column", "hardware", "note"});
  for (const char* key : {"where", "over", "equals"}) check_selection(claim[key]);
  claim["needs_amd"].flag_or(false);
  if (claim["shape"]) claim["shape"].text();
  if (claim["equals"]) return;
  const auto published = claim.required("published").items();
  if (published.size() > 2) claim["published"].refuse("expected a value, or a range of two");
  for (const Node& value : published) value.positive();
  if (claim.required("tolerance").number() < 0) claim["tolerance"].refuse("the value must not be negative");
}

const Kind& kind_of(const Node& config) {
  Names names;
  for (const Kind& kind : kinds()) names.push_back(kind.name);
  return kinds()[config["kind"] ? config["kind"].choice(names) : 0];
}

// "2/8" keeps the second of eight runs of cases. Neighbours share their data, so few parts need each field.
void keep_part(const Node& part, std::vector<Case>& cases) {
  const size_t slash = part.text().find('/');
  const uint64_t number = io::to_count(part.text().substr(0, slash)).value_or(0);
  const uint64_t parts = io::to_count(part.text().substr(slash + 1)).value_or(0);
  if (slash == std::string::npos || number == 0 || number > parts || parts > max_cases) {
    part.refuse("expected a part and the number of parts, from 1/8 to 8/8 for example");
  }
  const auto start = [&, size = cases.size()](uint64_t index) {
    return cases.begin() + int64_t(size * index / parts);
  };
  cases = std::vector<Case>(start(number - 1), start(number));
}

}  // namespace

void plan_job(Job& job) {
  const Node& config = job.config;
  job.kind = &kind_of(config);
  Names keys = {"title",   "description", "kind",   "variables", "peers",
                "figures", "claims",      "report", "show",      "part"};
  keys.insert(keys.end(), job.kind->keys.begin(), job.kind->keys.end());
  config.allow(keys);
  check_texts(config, {"title", "description"});
  for (const Node& figure : config["figures"].items()) check_figure(figure);
  for (const Node& claim : config["claims"].items()) check_claim(claim);
  job.columns = job.kind->columns;
  for (const Node& column : config["show"].items()) job.columns.emplace_back(column.text());
  job.wants_report = config["report"].flag_or(true) && !config["part"];
  job.context->peers = std::make_shared<Peers>(config["peers"], job.context->folder);
  job.cases = job.kind->plan(config, *job.context);
  if (config["part"]) keep_part(config["part"], job.cases);
}

}  // namespace undula::experiments
