// Chooses the steps of a run that must fit a budget.
//
// An image is best when all snapshots share one step, but that step is known only at the end. A stream can be
// coarsened later and never refined, so the forecast errs on the fine side. Whenever the streams then outgrow
// the budget, the finest of them is coarsened.
#pragma once

#include <map>
#include <set>

#include "api/store/record.hpp"

namespace undula::store {

class Budget {
 public:
  explicit Budget(const Description& description) : description_(description) {}

  // What the records may take, beside the first header of a file.
  uint64_t bytes() const { return description_.budget - record_header_bytes; }
  // Throws if the budget could not hold this many more snapshots even with every stream empty.
  void check_room(uint64_t snapshots) const;

  void add(size_t number, const Entry& entry);
  void remove(size_t number, const Entry& entry);
  // Counts a stream from now on among those that cannot be coarsened.
  void set_aside(size_t number, Entry entry);

  // The step at which the whole run is expected to fit. It is 0 until a nonzero stream is known.
  double planned_step() const;
  // The number of the stream to coarsen next, unless all are empty.
  std::optional<size_t> finest() const;

 private:
  uint64_t coded_bytes(const Entry& entry) const {
    return entry.record_bytes() - min(description_.empty_record_bytes(entry.count), entry.record_bytes());
  }
  double expected_bytes(double step) const;

  Description description_;
  uint64_t fixed_bytes_ = 0;                     // that no step can save
  std::map<int, uint64_t> bytes_by_rung_;        // the rest, by quarter octaves of the step
  std::set<std::pair<double, size_t>> by_step_;  // the streams that have any
  Entry latest_ = {};                            // as it was first coded
  uint64_t latest_bytes_ = 0;
};

}  // namespace undula::store
