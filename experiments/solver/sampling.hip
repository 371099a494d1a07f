// The kernels that put values into a padded field and take values out of it.
#include "experiments/solver/kernels.hpp"
#include "gpu/platform/device.hpp"

namespace undula::solver {
namespace {

template <class Action>
struct EachPoint {
  static constexpr int threads = 256;
  using Shared = gpu::NoShared;
  Points points;
  Action action;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t point = size_t(gpu::workgroup_index()) * threads + gpu::thread_index();
    if (point < points.count) action(points.indices[point], point);
  }
};

// A workgroup takes a row.
template <class Action>
struct EachCell {
  static constexpr int threads = 256;
  using Shared = gpu::NoShared;
  Padding padding;
  Action action;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    const uint32_t row = gpu::workgroup_index();
    const auto rows = uint32_t(padding.extent.y);
    for (int x = gpu::thread_index(); x < padding.extent.x; x += threads) {
      action(padding.index({row / rows, row % rows, x}), row * padding.extent.x + x);
    }
  }
};

// An action takes a cell's index in the padded field, and its index in a packed array.
struct Inject {
  const float *samples, *courant_squared;
  float* field;
  UNDULA_DEVICE void operator()(int64_t cell, size_t packed) const {
    field[cell] += courant_squared[cell] * samples[packed];
  }
};

struct Gather {
  const float* field;
  float* samples;
  UNDULA_DEVICE void operator()(int64_t cell, size_t packed) const { samples[packed] = field[cell]; }
};

struct Correlate {
  const float *field, *snapshot;
  float weight;
  float* image;
  UNDULA_DEVICE void operator()(int64_t cell, size_t packed) const {
    image[packed] += weight * snapshot[packed] * field[cell];
  }
};

template <class Action>
void for_points(Points points, Action action, gpu::Queue queue) {
  using Kernel = EachPoint<Action>;
  gpu::launch(Kernel{points, action}, uint32_t(divide_up<size_t>(points.count, Kernel::threads)), queue);
}

template <class Action>
void for_cells(const Padding& padding, Action action, gpu::Queue queue) {
  gpu::launch(EachCell<Action>{padding, action}, uint32_t(padding.extent.z * padding.extent.y), queue);
}

}  // namespace

void enqueue_inject(Points sources, const float* samples, const float* courant_squared, float* field,
                    gpu::Queue queue) {
  for_points(sources, Inject{samples, courant_squared, field}, queue);
}

void enqueue_record(Points receivers, const float* field, float* samples, gpu::Queue queue) {
  for_points(receivers, Gather{field, samples}, queue);
}

void enqueue_pack(const Padding& padding, const float* field, float* packed, gpu::Queue queue) {
  for_cells(padding, Gather{field, packed}, queue);
}

void enqueue_correlate(const Padding& padding, const float* field, const float* snapshot, float weight,
                       float* image, gpu::Queue queue) {
  for_cells(padding, Correlate{field, snapshot, weight, image}, queue);
}

}  // namespace undula::solver
