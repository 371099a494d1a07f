// Where a stage's kernels go. One sequence of launches serves to run a plan, to time it and to list it.
#pragma once

#include <utility>
#include <vector>

#include "gpu/codec.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::gpu {

// An event after each stage.
class Timeline {
 public:
  explicit Timeline(Queue queue) { start_.record(queue); }

  void mark(const std::string& name, Queue queue) { marks_.emplace_back(name, Event()).second.record(queue); }

  // Waits for the stages, and adds up those of one name.
  std::vector<StageTime> times() const;

 private:
  Event start_;
  std::vector<std::pair<std::string, Event>> marks_;
};

struct Launcher {
  Queue queue = nullptr;
  Timeline* timeline = nullptr;
  std::vector<Stage>* listing = nullptr;  // if set, nothing runs

  // `describe` gives the Stage, and is called only if it is needed.
  template <class Describe, class Enqueue>
  void stage(Describe describe, Enqueue enqueue) const {
    if (listing != nullptr) return list(describe());
    enqueue();
    if (timeline != nullptr) timeline->mark(describe().name, queue);
  }

 private:
  void list(const Stage& stage) const;
};

}  // namespace undula::gpu
