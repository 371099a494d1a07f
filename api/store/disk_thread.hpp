// A thread that runs jobs in the order in which they came, beside the solver.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

namespace undula::store {

class DiskThread {
 public:
  // The future rethrows the job's exception. The destructor finishes all jobs.
  template <class Job>
  std::future<void> run(Job job) {
    const std::scoped_lock lock(mutex_);
    std::future<void> done = jobs_.emplace_back(std::move(job)).get_future();
    woken_.notify_one();
    return done;
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (woken_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
      std::packaged_task<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any woken_;
  std::deque<std::packaged_task<void()>> jobs_;
  std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace undula::store
