// Codes an array whose missing samples have a round or ragged outline.
//
// A codec pays twice for such an outline: for the values that it puts in the gaps, and for the mask of each
// block. So the gaps are interpolated, the codec gets the filled array, and one mask for the whole array goes
// into the stream's restoration. The stream is written that way if it is the shorter.
#pragma once

#include "api/options.hpp"
#include "api/rows.hpp"
#include "cpu_pipeline/pipeline.hpp"

namespace undula::api {

struct OutlineRequest {
  const Options& options;
  const cpu::Source& source;
  const Settings& settings;
  View samples;  // those of the source
  // The filled array is written here, or on the heap if this is null. If the samples lie here, they change.
  void* room;
  uint64_t max_stream_bytes;
};

// Returns the stream's length, also if it did not fit.
uint64_t encode_with_outline(cpu::Pipeline& pipeline, const OutlineRequest& request,
                             const cpu::Destination& to);

}  // namespace undula::api
