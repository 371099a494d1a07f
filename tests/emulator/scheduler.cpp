// The order in which threads run is as far from lockstep as the hardware's promises allow, so that a missing
// barrier or wave_sync gives wrong results: a wave runs alone from one barrier to the next, a lane runs alone
// from one wave operation to the next, and waves, lanes and workgroups are taken upward or downward by
// chance.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <random>
#include <span>
#include <vector>

#include "gpu/platform/host.hpp"
#include "tests/emulator/emulator.hpp"
#include "tests/emulator/fiber.hpp"

namespace undula::gpu {

host::Position host::position;

namespace emulator {
namespace {

using host::Meeting, host::position;

struct Thread {
  Fiber fiber;
  uint64_t value = 0, result = 0;
  host::Site site;
  Meeting meeting = Meeting::exit;
  int source_lane = 0;
};

using Wave = std::span<Thread>;

// One launch runs at a time, whichever host thread it comes from.
std::mutex one_launch;
struct {
  Config model = gfx942;
  std::minstd_rand chance;
  std::array<Thread, 1024> threads;
  Fiber scheduler;
  const driver::Launch* launch = nullptr;
  void* lds = nullptr;
  int first = 0, last = 0, step = 1;  // the running wave's threads, and the direction they are taken in
  uint32_t atomics = 0;               // by the running thread since it last met the others
} state;

bool heads() { return (state.chance() & 0x100) != 0; }

int index_of(const Thread& thread) { return int(&thread - state.threads.data()); }

void describe(const Thread& thread) {
  std::fprintf(stderr, "  thread %d ", index_of(thread));
  if (thread.meeting == Meeting::exit) {
    std::fputs("has returned\n", stderr);
  } else {
    std::fprintf(stderr, "is at %s:%d\n", thread.site.file, thread.site.line);
  }
}

[[noreturn]] void stop(const char* cause, const Thread& one, const Thread& other) {
  std::fprintf(stderr, "%s, in workgroup %u at wave width %d:\n", cause, position.workgroup,
               position.wave_width);
  describe(one);
  describe(other);
  std::abort();
}

bool together(const Thread& a, const Thread& b) {
  return a.meeting == b.meeting && a.site.line == b.site.line;
}

// Lanes past the end of a half-filled wave hold nothing.
void shuffle_values(Wave wave) {
  for (Thread& lane : wave) {
    lane.result =
        size_t(lane.source_lane) < wave.size() ? wave[lane.source_lane].value : poison * 0x100000001ULL;
  }
}

uint64_t reduce(Wave wave) {
  const Meeting meeting = wave[0].meeting;
  uint64_t result = 0;
  for (Thread& lane : wave) {
    if (meeting == Meeting::ballot) {
      result |= lane.value << (&lane - wave.data());
    } else if (meeting == Meeting::sum || meeting == Meeting::inclusive_sum) {
      result += lane.value;
    } else if (meeting == Meeting::max) {
      result = std::max(result, lane.value);
    } else if (meeting == Meeting::uniform && lane.value != wave[0].value) {
      stop("wave_uniform was given different values", wave[0], lane);
    } else {
      result |= lane.value;
    }
    lane.result = result;
  }
  return result;
}

// Gives every lane its result, once all have arrived.
void conclude(Wave wave) {
  for (const Thread& lane : wave) {
    if (!together(lane, wave[0])) stop("the lanes of a wave diverged", wave[0], lane);
  }
  if (wave[0].meeting == Meeting::shuffle) return shuffle_values(wave);
  const uint64_t result = reduce(wave);
  if (wave[0].meeting == Meeting::inclusive_sum) return;
  for (Thread& lane : wave) lane.result = result;
}

void resume(Fiber& running, int thread) {
  position.thread = thread;
  Fiber& next = state.threads[thread].fiber;
  if (&next != &running) running.switch_to(next);
}

void start_pass(Fiber& running) {
  state.step = heads() ? 1 : -1;
  resume(running, state.step > 0 ? state.first : state.last);
}

void thread_body() {
  for (;;) {
    (*static_cast<const host::Entry*>(state.launch->entry))(state.launch->kernel, state.lds);
    host::meet(Meeting::exit, 0, 0, host::Site());
  }
}

// Runs a wave to its next barrier or its end.
void advance(Wave wave) {
  state.first = index_of(wave.front());
  state.last = index_of(wave.back());
  start_pass(state.scheduler);
}

// Runs the waves to their next barrier, and drops those that return instead.
void advance(std::vector<Wave>& waves) {
  std::rotate(waves.begin(), waves.begin() + ptrdiff_t(state.chance() % waves.size()), waves.end());
  if (heads()) std::reverse(waves.begin(), waves.end());
  for (const Wave wave : waves) advance(wave);
  std::erase_if(waves, [](Wave wave) { return wave[0].meeting == Meeting::exit; });
  uint64_t votes = 0;
  for (const Wave wave : waves) {
    if (!together(wave[0], waves[0][0]))
      stop("deadlock: waves wait at different barriers", waves[0][0], wave[0]);
    votes |= wave[0].result;
  }
  for (const Wave wave : waves) {
    for (Thread& lane : wave) lane.result = votes;
  }
}

void run_group(const driver::Launch& launch) {
  fill_with_poison(state.lds, launch.lds_bytes);
  std::vector<Wave> waves;
  for (int first = 0; first < launch.threads; first += position.wave_width) {
    waves.emplace_back(&state.threads[first], std::min(position.wave_width, launch.threads - first));
  }
  while (!waves.empty()) advance(waves);
}

}  // namespace

void emulate(const Config& model) {
  const std::scoped_lock lock(one_launch);
  state.model = model;
  state.chance.seed();
}

Config model() { return state.model; }

void fill_with_poison(void* memory, size_t bytes) {
  auto* at = static_cast<char*>(memory);
  std::memcpy(at, &poison, std::min(bytes, sizeof poison));
  for (size_t done = sizeof poison; done < bytes; done *= 2)
    std::memcpy(at + done, at, std::min(done, bytes - done));
}

void run(const driver::Launch& launch) {
  const std::scoped_lock lock(one_launch);
  for (int thread = 0; thread < launch.threads; ++thread) {
    Fiber& fiber = state.threads[thread].fiber;
    if (!fiber.created()) fiber.create<thread_body>(thread);
  }
  // Of the exact size, so that AddressSanitizer sees an overrun. `new` aligns it to 16 bytes.
  const auto lds = std::make_unique<char[]>(std::max(launch.lds_bytes, size_t(16)));
  state.launch = &launch;
  state.lds = lds.get();
  position = {0, state.model.wave_width, 0, launch.workgroups};
  const bool upward = heads();
  for (uint32_t done = 0; done < launch.workgroups; ++done) {
    position.workgroup = upward ? done : launch.workgroups - 1 - done;
    run_group(launch);
  }
}

}  // namespace emulator

uint64_t host::meet(Meeting meeting, uint64_t value, int source_lane, Site site) {
  using emulator::state;
  emulator::Thread& self = state.threads[position.thread];
  self.meeting = meeting;
  self.value = value;
  self.source_lane = source_lane;
  self.site = site;
  state.atomics = 0;
  const int next = position.thread + state.step;
  if (next >= state.first && next <= state.last) {
    emulator::resume(self.fiber, next);
    return self.result;
  }
  emulator::conclude({&state.threads[state.first], size_t(state.last - state.first) + 1});
  if (meeting == Meeting::barrier || meeting == Meeting::exit) {
    self.fiber.switch_to(state.scheduler);
  } else {
    emulator::start_pass(self.fiber);
  }
  return self.result;
}

void host::count_atomic() {
  if (++emulator::state.atomics < 1U << 24) return;
  std::fprintf(stderr, "deadlock: thread %d of workgroup %u spins on an atomic\n", position.thread,
               position.workgroup);
  std::abort();
}

}  // namespace undula::gpu
