// The search for the largest step that meets an SNR. Every backend drives it alike:
//
//   auto search = SnrSearch::start(...);
//   while (!search.done) search.record(the errors, at search.trial, of blocks search.block(0 .. count - 1),
//                                      added by BlockSum under those numbers);
//   encode with search.result();
#pragma once

#include "core/settings.hpp"

namespace undula {

struct SnrSearch {
  static constexpr int max_passes = 16;

  Coding trial;
  uint32_t count;
  bool done;

  UNDULA_SHARED static SnrSearch start(const Settings& settings, SampleType type, uint32_t blocks, Energy energy);
  UNDULA_SHARED uint32_t block(uint32_t number) const;
  UNDULA_SHARED void record(double error);
  UNDULA_SHARED Coding result() const;
};

}  // namespace undula
