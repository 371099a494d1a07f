#include "experiments/run.hpp"

#include <algorithm>

#include "core/environment.hpp"
#include "experiments/config/load.hpp"
#include "experiments/fields/store.hpp"
#include "experiments/report.hpp"
#include "experiments/runner/job.hpp"
#include "experiments/support/files.hpp"
#include "experiments/support/machine.hpp"
#include "io/file.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

api::Backend default_backend(api::Backend asked) {
  if (asked == api::Backend::gpu && !has_gpu())
    throw Failure(Fault::device, "--backend gpu: " + why_no_gpu());
  if (asked != api::Backend::automatic) return asked;
  return has_gpu() ? api::Backend::gpu : api::Backend::cpu;
}

void add_job(std::vector<Job>& jobs, const std::string& path, Context context) {
  Node config = parse_yaml(io::text_of(io::Mapping::of_file(path).bytes()), path);
  if (config.type != Node::Type::map) config.refuse("a config is a set of 'key: value' pairs");
  const std::string name = stem_of(path);
  if (name.find_first_not_of('.') == std::string::npos)
    config.refuse("the file's name cannot name a folder of results");
  if (std::any_of(jobs.begin(), jobs.end(), [&](const Job& job) { return job.name == name; })) {
    config.refuse("another config of this run is also called " + io::cited(name) +
                  ", and would share its folder");
  }
  context.folder = io::folder_of(path);
  jobs.push_back({name, std::move(config), std::make_unique<Context>(std::move(context))});
}

// A variable of some configs is nothing to the others. Any other key goes to all, which check it.
void assign(const Assignment& assignment, std::vector<Job>& jobs) {
  const auto declares = [&](const Job& job) { return assignment.names_variable_of(job.config); };
  const bool is_variable = std::any_of(jobs.begin(), jobs.end(), declares);
  for (Job& job : jobs) {
    if (!is_variable || declares(job)) assignment.apply(job.config);
  }
}

// A mistyped `only` would pass for success, and replace earlier results with an empty table. One of several
// configs may well be left without a row, and so may a part.
void require_rows(const std::vector<Job>& jobs) {
  if (std::any_of(jobs.begin(), jobs.end(), [](const Job& job) { return !job.cases.empty(); })) return;
  for (const Job& job : jobs) {
    if (job.config["only"] && !job.config["part"]) job.config["only"].refuse("no row has these values");
  }
}

std::vector<Job> plan_jobs(const RunOptions& options) {
  if (options.out.empty()) throw Failure(Fault::argument, "--out names no folder");
  const api::Backend backend = default_backend(options.backend);
  const auto fields = std::make_shared<FieldStore>(backend, options.threads,
                                                   environment("UNDULA_CACHE", options.out + "/.cache"));
  const Context shared = {backend, options.threads, "", fields, nullptr};
  std::vector<Job> jobs;
  for (const std::string& name : options.configs) {
    for (const std::string& path : find_configs(name)) add_job(jobs, path, shared);
  }
  for (const std::string& text : options.assignments) assign(Assignment(text), jobs);
  for (Job& job : jobs) {
    expand_variables(job.config);
    plan_job(job);
  }
  require_rows(jobs);
  return jobs;
}

}  // namespace

void run(const RunOptions& options) {
  std::vector<std::string> reported;
  size_t failed = 0;
  for (Job& job : plan_jobs(options)) {
    const std::string folder = options.out + "/" + job.name;
    failed += run_job(job, folder);
    job.cases.clear();
    if (job.wants_report) reported.push_back(folder);
  }
  if (!reported.empty())
    report_on_run(reported, (reported.size() == 1 ? reported[0] : options.out) + "/report.html");
  if (failed > 0)
    throw Failure(Fault::corrupt, std::to_string(failed) + " of the rows failed; the table says why");
}

}  // namespace undula::experiments
