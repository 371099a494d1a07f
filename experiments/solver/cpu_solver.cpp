#include <omp.h>

#include <algorithm>

#include "experiments/solver/medium.hpp"
#include "experiments/solver/reached_rows.hpp"
#include "experiments/solver/stencil.hpp"

// The loader picks the widest version that the processor runs. None fuses, so all give the same bits.
#if defined(__x86_64__) && defined(__GLIBC__)
#define UNDULA_VECTOR_CLONES __attribute__((target_clones("avx2", "default")))
#else
#define UNDULA_VECTOR_CLONES
#endif

namespace undula::solver {
namespace {

// Nine planes of this many rows, with their margins, stay in the L2 cache while a thread moves down in z.
constexpr int64_t tile_rows = 32, tile_planes = 32;

struct Row {
  const float *current, *courant_squared, *damping_x;
  float* next;  // holds the previous field
  float damping_zy;
};

struct Around {
  const float* centre;
  int64_t plane, row;

  float operator()(int z, int y, int x) const { return centre[z * plane + y * row + x]; }
};

template <int Rank>
[[gnu::always_inline]] inline void update_cells(const Row row, const Padding padding, int64_t first,
                                                int64_t count) {
#pragma omp simd
  for (int64_t x = first; x < first + count; ++x) {
    row.next[x] = next_value<Rank>(Around{row.current + x, padding.plane, padding.row}, row.next[x],
                                   row.courant_squared[x], row.damping_zy * row.damping_x[x]);
  }
}

// An update reads 19 rows, of which three are not yet in the cache. Prefetching those for the next update
// saves about a tenth of the time.
[[gnu::always_inline]] inline void update_cells_3d(const Row row, const Padding padding) {
  constexpr int64_t per_cache_line = 16;
  int64_t x = 0;
  for (; x + per_cache_line <= padding.extent.x; x += per_cache_line) {
    const int64_t ahead = x + padding.row;
    __builtin_prefetch(row.current + radius * padding.plane + ahead);
    __builtin_prefetch(row.courant_squared + ahead);
    __builtin_prefetch(row.next + ahead);
    update_cells<3>(row, padding, x, per_cache_line);
  }
  update_cells<3>(row, padding, x, padding.extent.x - x);
}

UNDULA_VECTOR_CLONES void update_row(const Row& row, const Padding& padding) {
  if (rank_of(padding.extent) == 3) {
    update_cells_3d(row, padding);
  } else {
    update_cells<2>(row, padding, 0, padding.extent.x);
  }
}

UNDULA_VECTOR_CLONES void correlate_row(const float* field, const float* snapshot, float weight,
                                        int64_t length, float* image) {
#pragma omp simd
  for (int64_t x = 0; x < length; ++x) image[x] += weight * snapshot[x] * field[x];
}

// Zeroed samples from a cache line's start, so that no vector load along y or z spans two lines.
class AlignedField {
 public:
  explicit AlignedField(int64_t size) : samples_(size + line / sizeof(float)) {}
  float* data() { return samples_.data() + lead(); }
  const float* data() const { return samples_.data() + lead(); }
  void clear() { std::ranges::fill(samples_, 0.0F); }

 private:
  static constexpr size_t line = 64;
  size_t lead() const { return (line - reinterpret_cast<uintptr_t>(samples_.data()) % line) / sizeof(float); }
  std::vector<float> samples_;
};

class CpuSolver final : public Solver {
 public:
  CpuSolver(const Medium& medium, const Model& model, int threads)
      : medium_(medium),
        padding_(medium.padding),
        threads_(threads > 0 ? threads : omp_get_max_threads()),
        courant_squared_(padding_.size),
        current_(padding_.size),
        previous_(padding_.size),
        reached_(padding_, {}) {
    fill_courant_squared(medium, model, 0, model.extent.z, courant_squared_.data() + padding_.origin);
  }

  void start(const Shot& shot) override {
    placed_ = place_shot(medium_, shot);
    shot_ = shot;
    reached_ = ReachedRows(padding_, shot.sources.points);
    recorded_.assign(shot.receivers.size() * shot.recorded_steps, 0);
    current_.clear();
    previous_.clear();
    step_ = 0;
  }

  void advance(int steps) override {
    for (int done = 0; done < steps; ++done, ++step_) {
      if (medium_.scheme.free_surface) mirror_surface();
      update_field();
      std::swap(current_, previous_);
      reached_.follow(current_.data());
      if (size_t(step_) < shot_.sources.steps()) inject();
      if (step_ < shot_.recorded_steps) record();
    }
  }

  int step() const override { return step_; }
  FieldView field() const override { return view_of(padding_, current_.data(), Device::cpu); }
  Traces recorded() const override { return {shot_.receivers, recorded_}; }
  void* queue() const override { return nullptr; }
  void wait() const override {}

  std::vector<float> copy_field() const override {
    std::vector<float> packed(cell_count(padding_.extent));
    pack_field(packed.data());
    return packed;
  }

  void pack_field(float* packed) const override {
    for_rows([&](const float* row, size_t at) { std::copy_n(row, padding_.extent.x, packed + at); });
  }

  void correlate(const float* snapshot, float weight, float* image) override {
    for_rows([&](const float* row, size_t at) {
      correlate_row(row, snapshot + at, weight, padding_.extent.x, image + at);
    });
  }

 private:
  // Gives `visit` each row of the current field, and the row's place in a packed array.
  template <class Visit>
  void for_rows(const Visit& visit) const {
    const Triple extent = padding_.extent;
#pragma omp parallel for collapse(2) num_threads(threads_)
    for (int64_t z = 0; z < extent.z; ++z) {
      for (int64_t y = 0; y < extent.y; ++y) {
        visit(current_.data() + padding_.index({z, y, 0}), packed_index(extent, {z, y, 0}));
      }
    }
  }

  // A field that is odd in z stays zero at z = 0.
  void mirror_surface() {
    float* surface = current_.data() + padding_.origin;
    for (int64_t z = 1; z <= radius; ++z) {
      const float* below = surface + z * padding_.plane;
      std::transform(below, below + padding_.plane, surface - z * padding_.plane, std::negate<>());
    }
  }

  void update_field() {
    const Triple extent = padding_.extent;
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(threads_)
    for (int64_t z = 0; z < extent.z; z += tile_planes) {
      for (int64_t y = 0; y < extent.y; y += tile_rows) update_tile(z, y);
    }
  }

  void update_tile(int64_t first_z, int64_t first_y) {
    for (int64_t z = first_z; z < std::min(first_z + tile_planes, padding_.extent.z); ++z) {
      for (int64_t y = first_y; y < std::min(first_y + tile_rows, padding_.extent.y); ++y) {
        if (!reached_.needs_update(z, y)) continue;
        const int64_t at = padding_.index({z, y, 0});
        update_row({current_.data() + at, courant_squared_.data() + at, medium_.damping_x.data(),
                    previous_.data() + at, medium_.damping_z[z] * medium_.damping_y[y]},
                   padding_);
      }
    }
  }

  void inject() {
    const float* sample = shot_.sources.samples.data() + step_ * placed_.sources.size();
    for (const int64_t at : placed_.sources) current_.data()[at] += courant_squared_.data()[at] * *sample++;
  }

  void record() {
    float* sample = recorded_.data() + step_ * placed_.receivers.size();
    for (const int64_t at : placed_.receivers) *sample++ = current_.data()[at];
  }

  Medium medium_;
  Padding padding_;
  int threads_;
  AlignedField courant_squared_, current_, previous_;
  ReachedRows reached_;
  Shot shot_;
  PlacedShot placed_;
  std::vector<float> recorded_;
  int step_ = 0;
};

}  // namespace

std::unique_ptr<Solver> make_cpu_solver(const Medium& medium, const Model& model, int threads) {
  return std::make_unique<CpuSolver>(medium, model, threads);
}

}  // namespace undula::solver
