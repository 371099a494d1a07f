// Solution files: the fastest kernel variants, by architecture, codec and size class. A line is an entry,
//
//   architecture=sm_90 codec=ans size=large revision=1 slab_planes=32 prefetch=1 copy_threads=128
//
// and '#' starts a comment. A solution changes only the speed, so a line that is not understood is passed
// over.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/plan.hpp"

namespace undula::api {

// Raise it when the kernels change so much that earlier timings mislead: entries of other revisions are
// stale.
constexpr int kernel_revision = 1;

struct Knob {
  std::string_view name;
  int gpu::Tuning::*member;
  std::array<int, 4> choices;  // then zeros
};

constexpr Knob knobs[] = {{"slab_planes", &gpu::Tuning::slab_planes, {32, 8}},
                          {"prefetch", &gpu::Tuning::prefetch, {1, 2}},
                          {"copy_threads", &gpu::Tuning::copy_threads, {32, 64, 128, 256}},
                          {"copy_lookup", &gpu::Tuning::copy_lookup, {1, 2}}};

struct SolutionKey {
  std::string architecture, codec, size;
  bool operator==(const SolutionKey&) const = default;
};

struct Solution {
  SolutionKey key;
  gpu::Tuning tuning;
};

SolutionKey solution_key(const std::string& architecture, Codec codec, uint32_t blocks);
// Leaves out stale entries and those that are not understood.
std::vector<Solution> parse_solutions(std::string_view text);
std::string text_of(const Solution& solution);
std::string text_of(const gpu::Tuning& tuning);

// UNDULA_SOLUTIONS, or undula/solutions.txt in the user's config folder; empty if there is no such folder.
std::string user_solution_path();
// Returns no solution if the file cannot be read.
std::vector<Solution> read_solutions(const std::string& path);

// Whether a workgroup of the device has the LDS for these variants.
inline bool fits(const gpu::Tuning& tuning, size_t lds_bytes) {
  return size_t(tuning.slab_planes) * block_lines * sizeof(float) < lds_bytes;
}

struct ChosenTuning {
  gpu::Tuning tuning;
  std::string source;
};

// The fields of `wanted` that are 0 come from the user's file or, failing that, from the built-in ones.
ChosenTuning choose_tuning(const SolutionKey& key, size_t lds_bytes, const gpu::Tuning& wanted);

}  // namespace undula::api
