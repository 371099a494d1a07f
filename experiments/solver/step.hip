// One time step of the solver on the GPU. Twin: cpu_solver.cpp.
//
// Reads    the current and the previous field, the squared Courant numbers, and the damping
// Writes   the next field, over the previous one
// Threads  one workgroup marches down a column of tiles, with one thread per four cells along x
// LDS      the workgroup's part of a few planes, with its margins
//
// Each thread keeps the nine depths of its cells in registers, and finds their neighbours along x and y in
// LDS, so a cell is read from memory once.
#include "experiments/solver/kernels.hpp"
#include "experiments/solver/stencil.hpp"
#include "gpu/platform/device.hpp"

namespace undula::solver {
namespace {

static_assert(radius == 4, "the margin along x is one Cells");

// Four cells side by side along x.
struct alignas(16) Cells {
  float at[4];
};

UNDULA_SHARED Cells operator+(Cells a, Cells b) {
  return {{a.at[0] + b.at[0], a.at[1] + b.at[1], a.at[2] + b.at[2], a.at[3] + b.at[3]}};
}
UNDULA_SHARED Cells operator-(Cells a, Cells b) {
  return {{a.at[0] - b.at[0], a.at[1] - b.at[1], a.at[2] - b.at[2], a.at[3] - b.at[3]}};
}
UNDULA_SHARED Cells operator*(Cells a, Cells b) {
  return {{a.at[0] * b.at[0], a.at[1] * b.at[1], a.at[2] * b.at[2], a.at[3] * b.at[3]}};
}
UNDULA_SHARED Cells operator*(Cells a, float b) { return a * Cells{{b, b, b, b}}; }
UNDULA_SHARED Cells without_dust(Cells a) {
  using solver::without_dust;
  return {{without_dust(a.at[0]), without_dust(a.at[1]), without_dust(a.at[2]), without_dust(a.at[3])}};
}

UNDULA_DEVICE const Cells* cells_at(const float* samples, int64_t index) {
  return reinterpret_cast<const Cells*>(samples + index);
}

// What next_value reads. Offsets are constants once its loop is unrolled.
template <int Pitch>
struct Around {
  const Cells* depths;  // the middle one of the nine depths in registers
  const Cells* staged;  // the centre in LDS
  Cells left, right;

  UNDULA_SHARED float along_x(int x) const {
    return x < 0 ? left.at[x + 4] : x < 4 ? depths->at[x] : right.at[x - 4];
  }
  UNDULA_SHARED Cells operator()(int z, int y, int x) const {
    if (y != 0) return staged[ptrdiff_t(y) * Pitch];
    if (x == 0) return depths[z];
    return {{along_x(x), along_x(x + 1), along_x(x + 2), along_x(x + 3)}};
  }
};

// A plane's margin is fetched `Lead` planes ahead of its use. With a lead of `radius` it comes with the
// centre, and the workgroups next door want the same cells at that time, so the cache serves them. With a
// lead of 1, 64 KB of LDS hold four workgroups instead of one.
template <int Rank, int Lead>
struct Step {
  static constexpr int threads = 256, min_workgroups = Lead == 1 ? 4 : gpu::builds_for_amd ? 1 : 2;
  static constexpr int rows = Rank == 3 ? 16 : 1, columns = threads / rows;  // of a tile, in Cells
  static constexpr int margin_rows = Rank == 3 ? radius : 0, pitch = columns + 2;
  // A workgroup reads eight planes more than it updates. A longer march would leave too few workgroups.
  static constexpr int march = 64;
  static constexpr int staged_planes = Lead + 1;
  struct Shared {
    Cells planes[staged_planes][(rows + 2 * margin_rows) * pitch];
  };

  StepArguments arguments;
  uint32_t tiles_x, tiles_y;

  // Four cells of every plane: where they are in the grid, and in a staged plane (-1: nowhere).
  struct Spot {
    int y, x, slot;
    bool inside;
    int64_t index;  // at z = 0
  };

  UNDULA_DEVICE Spot spot_at(int row, int column) const {
    const int y = int(gpu::workgroup_index() / tiles_x % tiles_y) * rows + row;
    const int x = (int(gpu::workgroup_index() % tiles_x) * columns + column) * 4;
    const Padding& padding = arguments.padding;
    const bool inside = y >= 0 && y < padding.extent.y && x >= 0 && x < padding.extent.x;
    return {y, x, (row + margin_rows) * pitch + column + 1, inside, padding.index({0, y, x})};
  }

  // The first threads each fetch a piece of the margin: above and below the tile, then left and right of it.
  UNDULA_DEVICE Spot margin_spot() const {
    const int row = gpu::thread_index() / columns, beside = gpu::thread_index() - 2 * margin_rows * columns;
    if (beside < 0)
      return spot_at(row - margin_rows + (row < margin_rows ? 0 : rows), gpu::thread_index() % columns);
    if (beside < 2 * rows) return spot_at(beside / 2, beside % 2 == 0 ? -1 : columns);
    return {0, 0, -1, false, 0};
  }

  UNDULA_DEVICE Cells load(const Spot& spot, int z) const {
    if (!spot.inside) return {};
    return gpu::load_constant(cells_at(arguments.current, spot.index + z * arguments.padding.plane));
  }

  UNDULA_DEVICE void stage(Shared& shared, const Spot& spot, int z, Cells cells) const {
    if (spot.slot >= 0) shared.planes[uint32_t(z) % staged_planes][spot.slot] = cells;
  }

  UNDULA_DEVICE void load_first_depths(Shared& shared, const Spot& own, const Spot& margin, int first,
                                       Cells* depths) const {
    UNDULA_UNROLL
    for (int k = 0; k < radius; ++k) {
      const int above = first - radius + k;
      depths[k] = above < 0 && arguments.free_surface ? load(own, -above) * -1.0F : load(own, above);
      depths[radius + k] = load(own, first + k);
      if (k >= Lead) continue;
      stage(shared, own, first + k, depths[radius + k]);
      stage(shared, margin, first + k, load(margin, first + k));
    }
  }

  // What one plane's update takes from memory.
  struct Fetched {
    Cells front, margin, previous, courant_squared;
  };

  UNDULA_DEVICE Fetched fetch(const Spot& own, const Spot& margin, int z, int last) const {
    Fetched fetched = {};
    if (z + Lead < last) fetched.margin = load(margin, z + Lead);
    if (z >= last || !own.inside) return fetched;
    const int64_t index = own.index + z * arguments.padding.plane;
    fetched.front = load(own, z + radius);
    fetched.previous = gpu::load_streaming(cells_at(arguments.next, index));
    fetched.courant_squared = gpu::load_streaming(cells_at(arguments.courant_squared, index));
    return fetched;
  }

  UNDULA_DEVICE void update(const Shared& shared, const Spot& own, int z, const Cells* depths,
                            const Fetched& fetched) const {
    const Cells damping =
        gpu::load_constant(cells_at(arguments.damping_x, own.x)) *
        (gpu::load_constant(arguments.damping_z + z) * gpu::load_constant(arguments.damping_y + own.y));
    const Cells* staged = &shared.planes[uint32_t(z) % staged_planes][own.slot];
    const Around<pitch> around = {depths + radius, staged, staged[-1], staged[1]};
    gpu::store_streaming(reinterpret_cast<Cells*>(arguments.next + own.index + z * arguments.padding.plane),
                         next_value<Rank>(around, fetched.previous, fetched.courant_squared, damping));
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const Spot own = spot_at(gpu::thread_index() / columns, gpu::thread_index() % columns),
               margin = margin_spot();
    const int first = int(gpu::workgroup_index() / tiles_x / tiles_y) * march;
    const int last = min(first + march, int(arguments.padding.extent.z));
    Cells depths[2 * radius + 1];
    load_first_depths(shared, own, margin, first, depths);
    Fetched ahead = fetch(own, margin, first, last);
    for (int z = first; z < last; ++z) {
      const Fetched fetched = ahead;
      ahead = fetch(own, margin, z + 1, last);  // in flight during this plane's arithmetic
      depths[2 * radius] = fetched.front;
      gpu::barrier();
      if (own.inside) update(shared, own, z, depths, fetched);
      stage(shared, own, z + Lead, depths[radius + Lead]);
      stage(shared, margin, z + Lead, fetched.margin);
      UNDULA_UNROLL
      for (int k = 0; k < 2 * radius; ++k) depths[k] = depths[k + 1];
    }
  }
};

template <int Rank, int Lead>
void launch_step(const StepArguments& arguments, gpu::Queue queue) {
  using Kernel = Step<Rank, Lead>;
  const Triple extent = arguments.padding.extent;
  const auto tiles_x = divide_up<uint32_t>(extent.x, 4 * Kernel::columns);
  const auto tiles_y = divide_up<uint32_t>(extent.y, Kernel::rows);
  gpu::launch(Kernel{arguments, tiles_x, tiles_y},
              tiles_x * tiles_y * divide_up<uint32_t>(extent.z, Kernel::march), queue);
}

}  // namespace

void enqueue_step(const StepArguments& arguments, size_t lds_bytes, gpu::Queue queue) {
  if (rank_of(arguments.padding.extent) != 3) return launch_step<2, radius>(arguments, queue);
  if (lds_bytes > gpu::smallest_lds_bytes) return launch_step<3, radius>(arguments, queue);
  launch_step<3, 1>(arguments, queue);
}

}  // namespace undula::solver
