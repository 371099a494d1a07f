// Where the kernels of a call go. The same sequence of launches serves to run a plan, to time its stages and
// to list them.
#pragma once

#include <utility>
#include <vector>

#include "gpu/plan.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::gpu {

// Records an event after each stage.
class Timeline {
 public:
  explicit Timeline(Queue queue) { start_.record(queue); }

  void mark(const std::string& name, Queue queue) { marks_.emplace_back(name, Event()).second.record(queue); }

  // Waits for the stages, and adds up the times of those that share a name.
  std::vector<StageTime> times() const;

 private:
  Event start_;
  std::vector<std::pair<std::string, Event>> marks_;
};

class Launcher {
 public:
  enum class Mode { run, time, list };

  static Launcher running(Queue queue) { return {Mode::run, queue, nullptr, nullptr}; }
  static Launcher timing(Queue queue, Timeline& timeline) { return {Mode::time, queue, &timeline, nullptr}; }
  // This one enqueues nothing.
  static Launcher listing(std::vector<Stage>& stages) { return {Mode::list, nullptr, nullptr, &stages}; }

  Mode mode() const { return mode_; }
  Queue queue() const { return queue_; }
  Launcher on(Queue queue) const { return {mode_, queue, timeline_, stages_}; }

  // `describe` returns the `Stage`, and is called only if that is needed.
  template <class Describe, class Enqueue>
  void stage(Describe describe, Enqueue enqueue) const {
    if (mode_ == Mode::list) return list(describe());
    enqueue();
    if (mode_ == Mode::time) timeline_->mark(describe().name, queue_);
  }

 private:
  Launcher(Mode mode, Queue queue, Timeline* timeline, std::vector<Stage>* stages)
      : mode_(mode), queue_(queue), timeline_(timeline), stages_(stages) {}

  void list(const Stage& stage) const;

  Mode mode_;
  Queue queue_;
  Timeline* timeline_;
  std::vector<Stage>* stages_;
};

}  // namespace undula::gpu
