#include <cstdio>
#include <map>

#include "experiments/runner/job.hpp"
#include "experiments/runner/result_folder.hpp"
#include "experiments/runner/table.hpp"
#include "experiments/support/files.hpp"
#include "experiments/support/machine.hpp"

namespace undula::experiments {
namespace {

Result unmeasured(std::string_view status, std::string_view note) {
  return {{Row().set("status", status).set("note", note)}};
}

Result attempt(const Case& item) {
  try {
    return item.run();
  } catch (const Absent& absent) {
    return unmeasured("absent", absent.reason);
  } catch (const Failure& failure) {
    return unmeasured(failure.fault() == Fault::unsupported ? "unsupported" : "failed", failure.what());
  } catch (const std::bad_alloc&) {
    return unmeasured("failed", "out of memory");
  }
}

// Runs the case and journals it, unless something was missing or went wrong: that may be mended by next time.
std::vector<Row> run_case(const Case& item, const std::string& key, ResultFolder& output) {
  Result result = attempt(item);
  bool settled = true;
  for (Row& row : result.rows) {
    row = Row(item.labels).set("status", "ok").set(row);
    settled = settled && row.get("status") != "failed" && row.get("status") != "absent";
  }
  output.add(result, settled ? key : "");
  return result.rows;
}

Row about(const Job& job) {
  Row row;
  row.set("name", job.name)
      .set("kind", job.kind->name)
      .set("commit", source_commit())
      .set("compiler", compilers());
  row.set("processor", device_name(false)).set("gpu", has_gpu() ? device_name(true) : "");
  return row.set("backend", api::name_of(job.context->backend))
      .set("threads", thread_count(job.context->threads));
}

struct Tally {
  std::map<std::string, size_t> statuses;
  std::vector<std::pair<size_t, Row>> failures;
  size_t resumed = 0;

  void print(const Table& table, double seconds, const std::string& folder) const {
    constexpr size_t most_repeated = 12;
    if (!failures.empty()) std::puts("\nThe first rows that failed:");
    for (size_t i = 0; i < min(failures.size(), most_repeated); ++i)
      table.print(failures[i].second, failures[i].first);
    for (const auto& [status, count] : statuses) std::printf("%zu %s, ", count, status.c_str());
    if (statuses.empty()) std::printf("no rows, ");
    if (resumed > 0) std::printf("%zu taken from an unfinished run, ", resumed);
    std::printf("%.1f s: %s/results.csv\n\n", seconds, folder.c_str());
    std::fflush(stdout);
  }
};

}  // namespace

size_t run_job(const Job& job, const std::string& folder) {
  const double start = seconds_now();
  make_folder(folder);
  ResultFolder output(folder, job.config, about(job), stamp_of(own_program));
  std::printf("%s (%s)\n", job.config["title"].text_or(job.name).c_str(),
              device_name(job.context->backend == api::Backend::gpu).c_str());
  const Table table(job.columns, job.cases);
  Tally tally;
  for (size_t number = 1; number <= job.cases.size(); ++number) {
    const Case& item = job.cases[number - 1];
    const std::string key = std::to_string(number) + " " + item.stamp;
    const auto earlier = output.resume(key);
    for (const Row& row : earlier ? *earlier : run_case(item, key, output)) {
      table.print(row, number);
      ++tally.statuses[row.get("status")];
      tally.resumed += earlier ? 1 : 0;
      if (row.get("status") == "failed") tally.failures.emplace_back(number, row);
    }
  }
  output.finish(!tally.failures.empty());
  tally.print(table, seconds_now() - start, folder);
  return tally.failures.size();
}

}  // namespace undula::experiments
