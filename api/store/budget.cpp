#include "api/store/budget.hpp"

#include <cmath>

#include "core/failure.hpp"

namespace undula::store {
namespace {

// A wavefield fills its model and then fades, and nothing tells how soon. So the forecast counts on the field
// to last for only as long again as it has lasted, and at half its latest size. Expecting more would make the
// step too coarse at the field's peak.
constexpr double share_of_latest = 0.5;

// The step moves by at most these factors from one stream to the next, since the model of the sizes is rough.
constexpr double most_refinement = 4, most_coarsening = 256;

int rung_of(double step) { return int(std::lround(4 * std::log2(step))); }
double step_of(int rung) { return std::exp2(rung / 4.0); }

// Far above the RMS, a step has zeroed every coefficient. What the stream then still holds are lists of NaN
// and infinity.
bool has_step(const Entry& entry) { return entry.step > 0 && entry.step < 0x1p24 * entry.peak; }

// A wavefield's stream shrinks more slowly than with the root of the step, so this model never overshoots.
double bytes_at(double step, double bytes, double own_step) { return bytes * std::sqrt(own_step / step); }

}  // namespace

void Budget::check_room(uint64_t snapshots) const {
  if (fixed_bytes_ + description_.empty_record_bytes(snapshots) <= bytes()) return;
  throw Failure(
      Fault::capacity,
      "the budget of " + std::to_string(description_.budget) +
          " bytes has no room for another snapshot at any quality. What the store holds stays readable");
}

void Budget::add(size_t number, const Entry& entry) {
  const uint64_t coded = has_step(entry) ? coded_bytes(entry) : 0;
  fixed_bytes_ += entry.record_bytes() - coded;
  if (entry.end() > latest_.end()) {
    latest_ = entry;
    latest_bytes_ = coded;
  }
  if (coded == 0) return;
  bytes_by_rung_[rung_of(entry.step)] += coded;
  by_step_.emplace(entry.step, number);
}

void Budget::remove(size_t number, const Entry& entry) {
  const uint64_t coded = by_step_.erase({entry.step, number}) > 0 ? coded_bytes(entry) : 0;
  fixed_bytes_ -= entry.record_bytes() - coded;
  if (coded == 0) return;
  const auto rung = bytes_by_rung_.find(rung_of(entry.step));
  rung->second -= coded;
  if (rung->second == 0) bytes_by_rung_.erase(rung);
}

void Budget::set_aside(size_t number, Entry entry) {
  remove(number, entry);
  entry.step = 0;
  add(number, entry);
}

double Budget::expected_bytes(double step) const {
  const double streams_left =
      double(description_.count - min(latest_.end(), description_.count)) / latest_.count;
  const double live_streams = min(streams_left, double(latest_.end()) / latest_.count);
  double total = double(fixed_bytes_) + streams_left * double(latest_.record_bytes() - latest_bytes_) +
                 live_streams * share_of_latest * bytes_at(step, double(latest_bytes_), latest_.step);
  for (const auto& [rung, coded] : bytes_by_rung_)
    total += min(double(coded), bytes_at(step, double(coded), step_of(rung)));
  return total;
}

double Budget::planned_step() const {
  if (!has_step(latest_)) return 0;
  double fine = latest_.step / most_refinement, coarse = latest_.step * most_coarsening;
  for (int i = 0; i < 10; ++i) {
    const double middle = fine * std::sqrt(coarse / fine);
    (expected_bytes(middle) > double(bytes()) ? fine : coarse) = middle;
  }
  return coarse;
}

std::optional<size_t> Budget::finest() const {
  if (by_step_.empty()) return {};
  return by_step_.begin()->second;
}

}  // namespace undula::store
