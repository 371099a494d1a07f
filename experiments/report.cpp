#include "experiments/report.hpp"

#include <sys/wait.h>

#include <cstdio>

#include "core/failure.hpp"
#include "experiments/support/files.hpp"
#include "experiments/support/process.hpp"

namespace undula::experiments {
namespace {

// These are the exit statuses of analysis/__main__.py, and of a Python that cannot import it.
enum AnalysisStatus : int { drawn = 0, bad_results = 1, bad_arguments = 2, cannot_start = 3 };

constexpr const char* python_needed =
    "that takes a Python with NumPy and matplotlib, as python3 or in UNDULA_PYTHON";

int run_analysis(std::vector<std::string> arguments, const std::vector<std::string>& folders) {
  // The home folder takes the place of the current one, in which a file of the user's could hide a package.
  constexpr const char* program = R"(
import sys
sys.path = [sys.argv.pop(1), *filter(None, sys.path)]
try:
    from analysis.__main__ import main
except ImportError as error:
    print(error, file=sys.stderr)
    sys.exit(3)
sys.exit(main()))";
  arguments.insert(arguments.begin(), {"-c", program, home_folder()});
  arguments.emplace_back("--");
  arguments.insert(arguments.end(), folders.begin(), folders.end());
  std::fflush(stdout);
  const int status = PythonProcess(arguments, false).wait();
  if (status == -1) return cannot_start;
  return WIFEXITED(status) ? WEXITSTATUS(status) : bad_results;
}

}  // namespace

void report(const ReportOptions& options) {
  if (options.out.empty()) throw Failure(Fault::argument, "--out names no folder");
  std::vector<std::string> arguments = {"--apart", "--out=" + options.out + "/report.html"};
  if (!options.formats.empty()) arguments.push_back("--formats=" + options.formats);
  if (!options.width.empty()) arguments.push_back("--width=" + options.width);
  const int status = run_analysis(arguments, options.folders);
  if (status == cannot_start) throw Failure(Fault::io, std::string("no report was drawn: ") + python_needed);
  if (status != drawn)
    throw Failure(status == bad_arguments ? Fault::argument : Fault::io, "no report was drawn");
}

void report_on_run(const std::vector<std::string>& folders, const std::string& path) {
  const int status = run_analysis({"--out=" + path}, folders);
  if (status == drawn) return;
  std::fprintf(stderr, "The tables are written, but no report: %s.\n",
               status == cannot_start ? python_needed : "the message above says why");
}

}  // namespace undula::experiments
