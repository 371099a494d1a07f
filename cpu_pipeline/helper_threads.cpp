#include "cpu_pipeline/helper_threads.hpp"

#include <system_error>

namespace undula::cpu {

HelperThreads::~HelperThreads() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  task_offered_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void HelperThreads::start_up_to(size_t helpers) {
  try {
    while (helpers_.size() < helpers)
      helpers_.emplace_back([this, thread = int(helpers_.size()) + 1] { serve(thread); });
  } catch (const std::system_error&) {
    return;  // The system has no room for another thread, so those that exist do the work.
  }
}

void HelperThreads::run(int threads, const Task& task) {
  start_up_to(threads - 1);
  std::unique_lock lock(mutex_);
  task_ = &task;
  wanted_threads_ = threads;
  ++round_;
  lock.unlock();
  task_offered_.notify_all();
  task(0);
  lock.lock();
  task_ = nullptr;
  helper_done_.wait(lock, [this] { return busy_helpers_ == 0; });
}

void HelperThreads::serve(int thread) {
  std::unique_lock lock(mutex_);
  for (uint64_t served = 0;; served = round_) {
    task_offered_.wait(lock, [&] {
      return stopping_ || (task_ != nullptr && round_ != served && thread < wanted_threads_);
    });
    if (stopping_) return;
    const Task& task = *task_;
    ++busy_helpers_;
    lock.unlock();
    task(thread);
    lock.lock();
    if (--busy_helpers_ == 0) helper_done_.notify_one();
  }
}

}  // namespace undula::cpu
