// Threads of the library's own, for the cases in which OpenMP's would harm the caller: see openmp_team.cpp.
// They sleep when they have nothing to do, and end with this object.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace undula::cpu {

class HelperThreads {
 public:
  // Takes the number of its thread, which is 0 for the caller's. It throws nothing.
  using Task = std::function<void(int thread)>;

  HelperThreads() = default;
  HelperThreads(const HelperThreads&) = delete;
  HelperThreads& operator=(const HelperThreads&) = delete;
  ~HelperThreads();

  // Runs the task on the calling thread, and on as many of `threads - 1` helpers as wake before it ends
  // there. So the task must take its work from a queue, and be able to do all of it alone.
  void run(int threads, const Task& task);

 private:
  void start_up_to(size_t helpers);
  void serve(int thread);

  std::vector<std::thread> helpers_;
  std::mutex mutex_;  // guards all that follows
  std::condition_variable task_offered_, helper_done_;
  const Task* task_ = nullptr;  // null once no more helpers may join it
  uint64_t round_ = 0;          // counts the tasks
  int wanted_threads_ = 0, busy_helpers_ = 0;
  bool stopping_ = false;
};

}  // namespace undula::cpu
