#include "reference_cpu/pipeline/team.hpp"

#include <omp.h>

#include <exception>
#include <mutex>

#include "core/float_mode.hpp"

namespace undula::reference {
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

Tickets::Run Tickets::take() {
  const uint32_t seen = next_.load(std::memory_order_relaxed);
  if (seen >= count_ || closed_.load(std::memory_order_relaxed)) return {0, 0};
  const uint32_t length = clamped((count_ - seen) / (2 * threads_), 1U, longest_);
  const uint32_t begin = next_.fetch_add(length, std::memory_order_relaxed);
  return {lesser(begin, count_), lesser(begin + length, count_)};
}

void Team::clear_records() {
  for (const auto& worker : workers_) {
    if (worker) worker->used_words = 0;
  }
}

// Made by the thread that uses it, so that it lies in that thread's memory node.
Worker& Team::worker_of_this_thread() {
  auto& worker = workers_[omp_get_thread_num()];
  if (!worker) {
    worker = std::make_unique_for_overwrite<Worker>();
    worker->used_words = 0;
  }
  return *worker;
}

uint32_t Team::share(uint32_t count, uint32_t longest_run, const void* work, Call call) {
  Tickets tickets(count, longest_run, size_);
  EarliestException failure;
#pragma omp parallel num_threads(size_)
  {
    const DefaultFloatMode mode;
    for (Tickets::Run run = tickets.take(); run.begin < run.end; run = tickets.take()) {
      try {
        if (!call(work, worker_of_this_thread(), run)) tickets.close();
      } catch (...) {
        failure.keep_current(run.begin);
        tickets.close();
      }
    }
  }
  failure.rethrow();
  return tickets.taken();
}

int default_threads() { return omp_get_max_threads(); }

}  // namespace undula::reference
