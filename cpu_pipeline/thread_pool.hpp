// The threads of a pipeline, and the memory that each keeps between calls.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "core/block_kernels.hpp"
#include "cpu_pipeline/openmp_team.hpp"

namespace undula::cpu {

constexpr uint32_t max_record_words = 1 + max<uint32_t>(max_coded_words, 2 * block_samples);
// Neighbouring blocks share cache lines and pages, so a thread takes a few in a row.
constexpr uint32_t max_blocks_in_a_row = 4;

// The memory of one thread. It is left uninitialized, so pages that no block needs are never touched.
struct Worker {
  static constexpr uint32_t record_room = (max_blocks_in_a_row + 2) * max_record_words;

  alignas(64) std::byte workspace[workspace_bytes];
  alignas(64) uint32_t records[record_room];  // coded in this batch, and not yet packed
  uint32_t used_words;
};

// Hands out the items 0 .. count - 1 in order, in runs that get shorter toward the end.
class WorkQueue {
 public:
  struct Run {
    uint32_t begin, end;
  };

  WorkQueue(uint32_t count, uint32_t longest, int threads)
      : count_(count), longest_(longest), threads_(threads) {}

  // The run is empty once all items are taken or the queue is closed.
  Run take();
  void close() { closed_.store(true, std::memory_order_relaxed); }
  uint32_t taken() const { return min(next_.load(), count_); }

 private:
  uint32_t count_, longest_, threads_;
  std::atomic<uint32_t> next_ = 0;
  std::atomic<bool> closed_ = false;
};

class ThreadPool {
 public:
  explicit ThreadPool(int threads) : workers_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // No more threads work than there are blocks.
  void size_for(uint32_t blocks) { size_ = int(clamp<size_t>(blocks, 1, workers_.size())); }
  int size() const { return size_; }
  void clear_records();

  // Calls work(worker, begin, end) for runs of the items 0 .. count - 1, until one call returns false.
  // Returns the number of items done, which are the first ones. Rethrows the exception of the earliest run.
  template <class Work>
  uint32_t share(uint32_t count, uint32_t longest_run, const Work& work) {
    return share(count, longest_run, &work,
                 [](const void* erased, Worker& worker, WorkQueue::Run run) -> bool {
                   return (*static_cast<const Work*>(erased))(worker, run.begin, run.end);
                 });
  }

  // Calls work(worker, item) for every item.
  template <class Work>
  void for_each(uint32_t count, uint32_t longest_run, const Work& work) {
    share(count, longest_run, [&](Worker& worker, uint32_t begin, uint32_t end) {
      for (uint32_t item = begin; item < end; ++item) work(worker, item);
      return true;
    });
  }

 private:
  using Call = bool (*)(const void* work, Worker& worker, WorkQueue::Run run);
  uint32_t share(uint32_t count, uint32_t longest_run, const void* work, Call call);
  void run(const HelperThreads::Task& task);
  void abandon_helpers_of_parent();
  Worker& worker_of(int thread);

  std::vector<std::unique_ptr<Worker>> workers_;
  int size_ = 1;
  std::unique_ptr<HelperThreads> helpers_;
  int helpers_generation_ = 0;  // the `fork_generation` in which they started
};

}  // namespace undula::cpu
