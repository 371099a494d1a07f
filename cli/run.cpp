// The commands that hand their work to another part whole: run, report and tune.
#include "experiments/run.hpp"

#include <cstdio>

#include "api/tune.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "experiments/report.hpp"

namespace undula::cli {

void run(const Arguments& arguments) {
  const api::Options machine = machine_options(arguments);
  experiments::RunOptions options;
  options.configs = arguments.configs;
  options.out = arguments.out.value_or(options.out);
  options.assignments = arguments.assignments;
  options.backend = machine.backend;
  options.threads = machine.threads;
  experiments::run(options);
}

void report(const Arguments& arguments) {
  experiments::ReportOptions options = {arguments.folders};
  options.out = arguments.out.value_or(options.out);
  options.formats = arguments.formats.value_or("");
  options.width = arguments.width.value_or("");
  experiments::report(options);
}

void tune(const Arguments& /*arguments*/) {
  const auto print = [](const std::string& line) {
    std::puts(line.c_str());
    std::fflush(stdout);
  };
  print("wrote " + api::tune({.path = {}, .report = print}));
}

}  // namespace undula::cli
