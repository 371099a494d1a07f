#include "cpu_pipeline/thread_pool.hpp"

#include <exception>
#include <mutex>
#include <tuple>
#include <utility>

#include "core/float_mode.hpp"

namespace undula::cpu {
namespace {

// An exception may not leave its thread. The earliest one is kept, so that the message does not depend
// on the number of threads.
class EarliestException {
 public:
  void keep_current(uint32_t item) {
    const std::lock_guard lock(mutex_);
    if (exception_ && item_ <= item) return;
    exception_ = std::current_exception();
    item_ = item;
  }

  void rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  std::mutex mutex_;
  std::exception_ptr exception_;
  uint32_t item_ = 0;
};

}  // namespace

WorkQueue::Run WorkQueue::take() {
  const uint32_t seen = next_.load(std::memory_order_relaxed);
  if (seen >= count_ || closed_.load(std::memory_order_relaxed)) return {0, 0};
  const uint32_t length = clamp((count_ - seen) / (2 * threads_), 1U, longest_);
  const uint32_t begin = next_.fetch_add(length, std::memory_order_relaxed);
  return {min(begin, count_), min(begin + length, count_)};
}

void ThreadPool::clear_records() {
  for (const auto& worker : workers_) {
    if (worker) worker->used_words = 0;
  }
}

// A worker is made by the thread that uses it, so that it lies in that thread's memory node.
Worker& ThreadPool::worker_of(int thread) {
  auto& worker = workers_[thread];
  if (!worker) {
    worker = std::make_unique_for_overwrite<Worker>();
    worker->used_words = 0;
  }
  return *worker;
}

// A forked child has the helpers' objects but not their threads, so it can neither use nor end them.
void ThreadPool::abandon_helpers_of_parent() {
  if (std::exchange(helpers_generation_, fork_generation()) != fork_generation())
    std::ignore = helpers_.release();
}

ThreadPool::~ThreadPool() { abandon_helpers_of_parent(); }

void ThreadPool::run(const HelperThreads::Task& task) {
  const auto allowed = int(workers_.size());
  if (team_suits(allowed, size_)) return run_on_team(allowed, size_, task);
  abandon_helpers_of_parent();
  if (!helpers_) helpers_ = std::make_unique<HelperThreads>();
  helpers_->run(size_, task);
}

uint32_t ThreadPool::share(uint32_t count, uint32_t longest_run, const void* work, Call call) {
  const DefaultFloatMode mode;  // Helper threads inherit it.
  WorkQueue queue(count, longest_run, size_);
  EarliestException failure;
  const auto task = [&](int thread) {
    for (WorkQueue::Run run = queue.take(); run.begin < run.end; run = queue.take()) {
      try {
        if (!call(work, worker_of(thread), run)) queue.close();
      } catch (...) {
        failure.keep_current(run.begin);
        queue.close();
      }
    }
  };
  if (size_ == 1 || count <= 1) {
    task(0);
  } else {
    run(std::ref(task));
  }
  failure.rethrow();
  return queue.taken();
}

}  // namespace undula::cpu
