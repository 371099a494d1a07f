// The library leaves the caller's process as it found it. Each case runs in a new process, whose OpenMP
// threads have not started yet.
#include <omp.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <fstream>

#include "tests/api/support.hpp"

namespace undula::api_test {
namespace {

constexpr int team = 4;

int private_number = 0;
#pragma omp threadprivate(private_number)

Stream stream_of(uint64_t blocks, int threads = 0) {
  const Shape shape = shaped({blocks * block_samples});
  api::Options options = at(Quality::step, 0.1);
  options.threads = threads;
  return encoded(shape, wave(shape), options);
}

template <class Test>
int threads_that(const Test& passes) {
  int count = 0;
#pragma omp parallel reduction(+ : count)
  count += passes() ? 1 : 0;
  return count;
}

void expect_in_new_process(bool (*holds)()) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto child = [&] {
    alarm(120);
    omp_set_num_threads(team);
    _exit(holds() ? 0 : 1);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
}

}  // namespace

TEST(Process, ThreadsThatStartInACallHaveTheCallersFloatMode) {
  expect_in_new_process([] {
    std::fesetround(FE_UPWARD);
    stream_of(8);
    return threads_that([] { return std::fegetround() == FE_UPWARD; }) == team;
  });
}

TEST(Process, PrivateDataSurvivesSmallArraysAndFewThreads) {
  expect_in_new_process([] {
    threads_that([] { return (private_number = 1 + omp_get_thread_num()) > 0; });
    for (const uint64_t blocks : {1, 2, 3, 8}) {
      for (const int threads : {0, 2, 7}) stream_of(blocks, threads);
    }
    return threads_that([] { return private_number == 1 + omp_get_thread_num(); }) == team;
  });
}

TEST(Process, AForkedChildWorksWithOldPlansAndNew) {
  expect_in_new_process([] {
    const Shape shape = shaped({8 * uint64_t(block_samples)});
    api::Options options = at(Quality::step, 0.1);
    options.threads = 2;
    api::Plan plan(shape, SampleType::f32, options);
    const std::vector<float> samples = wave(shape);
    const Stream expected = plan.encode({.data = samples.data()});
    stream_of(8);
    if (fork() == 0) {
      alarm(60);
      _exit(stream_of(8) == expected && plan.encode({.data = samples.data()}) == expected ? 0 : 1);
    }
    int status = 1;
    wait(&status);
    return status == 0;
  });
}

TEST(Process, WorksWithoutRoomForThreads) {
  expect_in_new_process([] {
    const Stream expected = stream_of(8, 1);
    pthread_attr_t large_stacks;
    pthread_attr_init(&large_stacks);
    pthread_attr_setstacksize(&large_stacks, size_t(1) << 30);
    pthread_setattr_default_np(&large_stacks);
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t cap = pages * sysconf(_SC_PAGESIZE) + (rlim_t(256) << 20);
    const rlimit limit = {cap, cap};
    return setrlimit(RLIMIT_AS, &limit) == 0 && stream_of(8) == expected;
  });
}

}  // namespace undula::api_test
