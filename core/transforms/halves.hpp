// The two ways in which the line transforms split a line. They are templates over the lane type, so like the
// transforms they take the instruction set of the place where they are included.
#pragma once

#include "core/transforms/lanes.hpp"

namespace undula {

// Splits a line into the parts that are symmetric and antisymmetric about its middle, each doubled.
template <class Lanes, class Lane, int Half>
UNDULA_SHARED void split_even_odd(const Lane (&line)[2 * Half], Lane (&even)[Half], Lane (&odd)[Half]) {
  UNDULA_UNROLL
  for (int j = 0; j < Half; ++j) {
    even[j] = Lanes::add(line[j], line[2 * Half - 1 - j]);
    odd[j] = Lanes::subtract(line[j], line[2 * Half - 1 - j]);
  }
}

template <class Lanes, class Lane, int Half>
UNDULA_SHARED void join_even_odd(const Lane (&even)[Half], const Lane (&odd)[Half], Lane (&line)[2 * Half]) {
  UNDULA_UNROLL
  for (int j = 0; j < Half; ++j) {
    line[j] = Lanes::add(even[j], odd[j]);
    line[2 * Half - 1 - j] = Lanes::subtract(even[j], odd[j]);
  }
}

// Splits the line's first 2 `Half` elements by the parity of their position.
template <class Lane, int Half>
UNDULA_SHARED void deinterleave(const Lane* line, Lane (&even)[Half], Lane (&odd)[Half]) {
  UNDULA_UNROLL
  for (int k = 0; k < Half; ++k) {
    even[k] = line[2 * k];
    odd[k] = line[2 * k + 1];
  }
}

template <class Lane, int Half>
UNDULA_SHARED void interleave(const Lane (&even)[Half], const Lane (&odd)[Half], Lane* line) {
  UNDULA_UNROLL
  for (int k = 0; k < Half; ++k) {
    line[2 * k] = even[k];
    line[2 * k + 1] = odd[k];
  }
}

}  // namespace undula
