// The small kernels of the snapshot store. Twin: api/store/cpu_coder.cpp.
//
// Reads    strided arrays; or the RMS that other kernels have measured, and a stream's index
// Writes   a copy or an image; or a `SnapshotState`
// Threads  a workgroup for every 512 samples of a row; or one workgroup
// LDS      the totals of a prefix sum
#include "gpu/snapshots.hpp"

#include "core/correlation.hpp"
#include "gpu/prefix_sum.hpp"

namespace undula::gpu {
namespace {

constexpr int row_threads = 128;
constexpr int samples_per_thread = 4;
constexpr int64_t piece_samples = row_threads * samples_per_thread;

// A thread loads all its samples before it stores any, since the compiler must assume that the arrays
// overlap.
template <class Sample, bool Correlates>
struct RowKernel {
  static constexpr int threads = row_threads;
  using Shared = NoShared;

  Rows rows;
  uint32_t pieces;  // of a row
  Sample* to;
  const Sample *from, *other;
  Sample weight;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    const Rows::PerArray start = rows.start(workgroup_index() / pieces);
    const int64_t first = workgroup_index() % pieces * piece_samples + thread_index();
    const auto at = [&](int array, int k) {
      return start.of[array] + (first + k * threads) * rows.step.of[array];
    };
    Sample values[samples_per_thread] = {};
    UNDULA_UNROLL
    for (int k = 0; k < samples_per_thread; ++k) {
      if (first + k * threads >= rows.length) continue;
      values[k] = from[at(1, k)];
      if constexpr (Correlates) values[k] = correlated(to[at(0, k)], weight, values[k], other[at(2, k)]);
    }
    UNDULA_UNROLL
    for (int k = 0; k < samples_per_thread; ++k) {
      if (first + k * threads < rows.length) to[at(0, k)] = values[k];
    }
  }
};

template <class Sample, bool Correlates>
void launch_rows(const Rows& rows, void* to, const void* from, const void* other, double weight,
                 Queue queue) {
  const auto pieces = uint32_t(divide_up(rows.length, piece_samples));
  const RowKernel<Sample, Correlates> kernel = {rows,
                                                pieces,
                                                static_cast<Sample*>(to),
                                                static_cast<const Sample*>(from),
                                                static_cast<const Sample*>(other),
                                                Sample(weight)};
  launch(kernel, pieces * rows.count, queue);
}

struct BeginSnapshot {
  static constexpr int threads = 64;
  using Shared = NoShared;

  PeakRule rule;
  const SnapshotState* earlier;
  SnapshotState* state;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    if (thread_index() != 0) return;
    state->peak = rule.peak_before(earlier != nullptr ? earlier->peak : 0, state->before);
    state->rms = max(state->peak, rule.floor);
  }
};

struct EndSnapshot {
  static constexpr int threads = 1024;
  using Shared = ScanShared<threads>;

  const uint32_t* stream;
  int axes;
  uint32_t blocks;
  SnapshotState* state;

  // A lapped stream has no raw block, so an entry is the length of a body.
  UNDULA_DEVICE bool any_block_has_lists(Shared& shared) const {
    const auto* index = reinterpret_cast<const uint16_t*>(stream + index_start(axes, 0));
    const uint32_t* records = stream + records_start(axes, 0, blocks);
    bool found = false;
    for (uint32_t first = 0; first < blocks; first += threads) {
      const uint32_t block = first + thread_index();
      const uint32_t entry = block < blocks ? index[block] : empty_entry;
      const Scanned words = workgroup_exclusive_sum(shared, entry == empty_entry ? 0 : 1 + entry);
      if (entry != empty_entry && !has_no_lists(records[words.before + 1])) found = true;
      records += words.total;
    }
    return workgroup_exclusive_sum(shared, found ? 1 : 0).total > 0;
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (state->outcome.fault != 0 || (stream[blocking_word] >> 24 & lapped_flag) == 0) return;
    const bool has_lists = any_block_has_lists(shared);
    if (thread_index() != 0) return;
    state->fusable = has_lists ? 0 : 1;
    state->peak = PeakRule::raised(state->peak, state->measured);
  }
};

}  // namespace

void copy_rows(const Rows& rows, SampleType type, void* to, const void* from, Queue queue) {
  const auto run = type == SampleType::f32 ? launch_rows<uint32_t, false> : launch_rows<uint64_t, false>;
  run(rows, to, from, nullptr, 0, queue);
}

void correlate_rows(const Rows& rows, SampleType type, void* image, const void* snapshot, const void* other,
                    double weight, Queue queue) {
  const auto run = type == SampleType::f32 ? launch_rows<float, true> : launch_rows<double, true>;
  run(rows, image, snapshot, other, weight, queue);
}

void begin_snapshot(const PeakRule& rule, const SnapshotState* earlier, SnapshotState* state, Queue queue) {
  launch(BeginSnapshot{rule, earlier, state}, 1, queue);
}

void end_snapshot(const void* stream, int axes, uint32_t blocks, SnapshotState* state, Queue queue) {
  launch(EndSnapshot{static_cast<const uint32_t*>(stream), axes, blocks, state}, 1, queue);
}

}  // namespace undula::gpu
