#include "experiments/peers/peers.hpp"
#include "experiments/runner/job.hpp"
#include "experiments/runner/report_keys.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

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
  Names keys = {"title",   "description", "kind",   "variables", "peers", "figures",
                "formats", "width",       "claims", "report",    "show",  "part"};
  keys.insert(keys.end(), job.kind->keys.begin(), job.kind->keys.end());
  config.allow(keys);
  check_report_keys(config);
  job.columns = job.kind->columns;
  for (const Node& column : config["show"].items()) job.columns.emplace_back(column.text());
  job.wants_report = config["report"].flag_or(true) && !config["part"];
  job.context->peers = std::make_shared<Peers>(config["peers"], job.context->folder);
  job.cases = job.kind->plan(config, *job.context);
  if (config["part"]) keep_part(config["part"], job.cases);
}

}  // namespace undula::experiments
