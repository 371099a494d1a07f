#include "cpu_pipeline/thread_pool.hpp"

#include <omp.h>

#include <exception>
#include <mutex>

#include "core/float_mode.hpp"

namespace undula::cpu {
namespace {

// An exception may not leave a parallel region. The earliest one is kept, so that the message does not depend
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
Worker& ThreadPool::worker_of_this_thread() {
  auto& worker = workers_[omp_get_thread_num()];
  if (!worker) {
    worker = std::make_unique_for_overwrite<Worker>();
    worker->used_words = 0;
  }
  return *worker;
}

uint32_t ThreadPool::share(uint32_t count, uint32_t longest_run, const void* work, Call call) {
  WorkQueue queue(count, longest_run, size_);
  EarliestException failure;
#pragma omp parallel num_threads(size_)
  {
    const DefaultFloatMode mode;
    for (WorkQueue::Run run = queue.take(); run.begin < run.end; run = queue.take()) {
      try {
        if (!call(work, worker_of_this_thread(), run)) queue.close();
      } catch (...) {
        failure.keep_current(run.begin);
        queue.close();
      }
    }
  }
  failure.rethrow();
  return queue.taken();
}

int default_threads() { return omp_get_max_threads(); }

}  // namespace undula::cpu
