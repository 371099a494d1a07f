#include "gpu/launcher.hpp"

#include <algorithm>

namespace undula::gpu {

std::vector<StageTime> Timeline::times() const {
  std::vector<StageTime> times;
  const Event* previous = &start_;
  for (const auto& [name, event] : marks_) {
    auto time = std::ranges::find(times, name, &StageTime::name);
    if (time == times.end()) time = times.insert(time, {name, 0});
    time->seconds += event.seconds_since(*previous);
    previous = &event;
  }
  return times;
}

// A stage that comes again, for another batch or pass, is listed once.
void Launcher::list(const Stage& stage) const {
  if (std::ranges::find(*stages_, stage.name, &Stage::name) == stages_->end()) stages_->push_back(stage);
}

}  // namespace undula::gpu
