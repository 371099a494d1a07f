// The output folder of one config: results.csv, record.json and, while it is unfinished, a journal.
#pragma once

#include <memory>
#include <optional>

#include "experiments/runner/config.hpp"
#include "experiments/runner/finding.hpp"

namespace undula::experiments {

class Results {
 public:
  // `about` goes into the record. A journal is taken up if it has the same config, `about` and `program`.
  Results(const std::string& folder, const Node& config, const Row& about, const std::string& program);
  ~Results();

  // Takes over the case of this key from the journal, if it is there, and gives its rows.
  std::optional<std::vector<Row>> resume(const std::string& key);
  // A case without a key is not journalled, so it runs again.
  void add(const Finding& finding, const std::string& key);
  void finish(bool keep_journal);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace undula::experiments
