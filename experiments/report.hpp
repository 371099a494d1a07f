// `undula report`: draws the figures of finished runs, with the Python package in analysis/.
#pragma once

#include <string>
#include <vector>

namespace undula::experiments {

struct ReportOptions {
  std::vector<std::string> folders;  // each holds the results of one config, or folders that do
  std::string out = "report";
  std::string formats = {}, width = {};  // these override the configs' keys of the same names
};

// Writes out/report.html and out/figures/, and changes nothing in the folders.
void report(const ReportOptions& options);

// Draws the report of a run that has just ended. Its tables are safe by then, so a failure is only a message.
void report_on_run(const std::vector<std::string>& folders, const std::string& path);

}  // namespace undula::experiments
