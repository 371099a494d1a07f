// The small kernels of the snapshot store. All pointers are to device memory, and the calls only enqueue.
#pragma once

#include "core/snapshots.hpp"
#include "gpu/plan.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::gpu {

// What the kernels around one call of the encoder leave for the host, and for the next call.
struct SnapshotState {
  Outcome outcome;
  RmsBefore before;
  double rms;       // that sets the step
  double measured;  // by the encoder
  double peak;
  uint32_t fusable;  // whether the stream is lapped and has no outlier lists
};

void copy_rows(const Rows& rows, SampleType type, void* to, const void* from, Queue queue);
void correlate_rows(const Rows& rows, SampleType type, void* image, const void* snapshot, const void* other,
                    double weight, Queue queue);

// Sets `rms` and `peak`. `earlier` is the state of the call before, or null if the rule has its peak already.
void begin_snapshot(const PeakRule& rule, const SnapshotState* earlier, SnapshotState* state, Queue queue);
// Sets `fusable`, and raises `peak` to what the encoder has measured. The stream has no metadata.
void end_snapshot(const void* stream, int axes, uint32_t blocks, SnapshotState* state, Queue queue);

}  // namespace undula::gpu
