// Gives missing samples the values that cost least to code, by projection onto convex sets (Abma and Kabir,
// Geophysics 71, 2006) with the codec as the projection.
//
// The array is coded and decoded at a falling step, and each time its holes take what was decoded. A coarse
// step keeps only the strongest coefficients, which the live samples determine. So the holes come to hold
// what those coefficients predict, and add few of their own.
#pragma once

#include <functional>

#include "api/options.hpp"

namespace undula::api {

// The steps of the rounds. A slower fall gives shorter streams, and takes longer.
struct Schedule {
  double first_step = 4;  // in units of the largest deviation from the mean
  double fall = 0.8;      // each step is this share of the one before
};

// Replaces every sample that is not finite, in a packed array of fewer than 2^32 samples. `options` are those
// that it will be coded with, and `rms` is that of the live samples. `pause` is called after each round.
void interpolate(const Shape& shape, SampleType type, void* samples, const Options& options, double rms,
                 Schedule schedule, const std::function<void(double)>& pause = {});

// Whether the default transform would be the lapped one for the array, at about the step of the last round.
bool prefers_lapped(const Shape& shape, SampleType type, const void* samples, const Options& options,
                    double rms);

}  // namespace undula::api
