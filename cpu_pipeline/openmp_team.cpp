#include "cpu_pipeline/openmp_team.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <ctime>

#include "core/float_mode.hpp"

namespace undula::cpu {
namespace {

std::atomic<int> forks = 0;
[[maybe_unused]] const int fork_handler_status = pthread_atfork(nullptr, nullptr, [] { ++forks; });

bool is_capped(decltype(RLIMIT_AS) resource) {
  rlimit limit = {};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

double seconds_on(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

// OpenMP's threads spin while they wait for each other, and no library can change that. It costs little
// unless other programs keep some of them from running. This class notices when they do.
class CrowdingWatch {
 public:
  bool is_crowded() const { return seconds_on(CLOCK_MONOTONIC) < crowded_until_; }

  // `lost` is the longest time for which a thread of a region had no core.
  void record(double start, double lost) {
    const double end = seconds_on(CLOCK_MONOTONIC);
    if (lost < least_loss || lost < (end - start) / 4) return;
    // One loss may be chance, or the start of the threads.
    if (start < std::max(last_loss_.exchange(end), crowded_until_.load()) + memory)
      crowded_until_ = end + pause;
  }

 private:
  static constexpr double least_loss = 1e-3, memory = 0.05, pause = 0.5;  // in seconds

  std::atomic<double> last_loss_ = 0, crowded_until_ = 0;
};

CrowdingWatch crowding;

}  // namespace

int default_threads() { return omp_get_max_threads(); }
int fork_generation() { return forks; }

bool team_suits(int allowed, int busy) {
  // A forked child lacks the team's threads, and GNU OpenMP would wait for them for ever.
  if (forks > 0) return false;
  // Other threads would inherit the one place of a bound thread. Within a parallel region, the caller's
  // settings for nesting decide.
  if (omp_get_proc_bind() != omp_proc_bind_false || omp_in_parallel() != 0) return true;
  // The team never shrinks, so all of it would wake and spin, however few threads work.
  if (allowed < default_threads() || 2 * busy < default_threads()) return false;
  // OpenMP ends the process if it cannot start a thread.
  return !crowding.is_crowded() && !is_capped(RLIMIT_AS) && !is_capped(RLIMIT_DATA);
}

// A smaller team would end the caller's other threads, and lose their `threadprivate` data.
void run_on_team(int allowed, int busy, const HelperThreads::Task& task) {
  const int team = omp_in_parallel() != 0 ? busy : std::max(allowed, default_threads());
  const double start = seconds_on(CLOCK_MONOTONIC);
  double lost = 0;
  {
    // Threads that start here inherit the float mode, and the caller's own regions use them later.
    const DefaultFloatMode restored_afterwards;
    DefaultFloatMode::enter_callers_mode();
#pragma omp parallel num_threads(team) reduction(max : lost)
    if (omp_get_thread_num() < busy) {
      const DefaultFloatMode mode;
      const double used_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
      task(omp_get_thread_num());
      lost = seconds_on(CLOCK_MONOTONIC) - start - (seconds_on(CLOCK_THREAD_CPUTIME_ID) - used_before);
    }
  }
  crowding.record(start, lost);
}

}  // namespace undula::cpu
