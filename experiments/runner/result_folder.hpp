// The output folder of one config: results.csv, record.json and, while it is unfinished, a journal.
#pragma once

#include <memory>
#include <optional>

#include "experiments/config/node.hpp"
#include "experiments/support/result.hpp"

namespace undula::experiments {

class ResultFolder {
 public:
  // `about` goes into the record. A journal is taken up if it has the same config, `about` and `program`.
  // Throws if another run is writing to the folder.
  ResultFolder(const std::string& folder, const Node& config, const Row& about, const std::string& program);
  ~ResultFolder();

  // Takes over the case of this key from the journal, if it is there, and returns its rows.
  std::optional<std::vector<Row>> resume(const std::string& key);
  // A case without a key is not journalled, so it runs again.
  void add(const Result& result, const std::string& key);
  void finish(bool keep_journal);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace undula::experiments
