// What an encoder does to the samples before the codec. It hides the markers of missing samples as NaN, which
// every codec keeps and counts as no signal, and under `idempotent` it rounds to a lattice.
// api/restoration.hpp undoes it.
#pragma once

#include <memory>

#include "api/options.hpp"
#include "api/restoration.hpp"

namespace undula::api {

bool needs_preparation(const Options& options);

// The finite values that count as missing under these options, rounded to the type.
std::vector<double> markers_of(const Options& options, SampleType type);

struct Prepared {
  const void* samples = nullptr;  // a packed copy, or null if the caller's samples serve as they are
  std::unique_ptr<std::byte[]> storage;
  std::vector<std::byte> restoration;  // the stream's record
  double quality_value = 0;            // in the place of that of the options
};

// The copy goes to `room`, which has the array's size, or to the heap if that is null.
Prepared prepare(const View& samples, SampleType type, const Options& options, void* room);

}  // namespace undula::api
