// The stages that all published coders share: load, 9/7 transform and quantizer, and their inverses.
#include "gpu/load.hpp"
#include "gpu/scan.hpp"
#include "gpu/store.hpp"

namespace undula::gpu {
namespace {

struct LinesShared {
  ScanShared<block_lines> scan;
  uint32_t by_line[side][pitch];
};

// A thread's line in the order of `Levels`. In a plane, threads go by row and lines by tile.
UNDULA_DEVICE int line_index(int rank) {
  return rank == 3 ? thread_index() : side * minor_index() + major_index();
}

// A prefix sum in line order. The caller must pass a barrier before the next.
UNDULA_DEVICE Scanned scan_lines(LinesShared& shared, int rank, uint32_t value) {
  if (rank == 3) return group_exclusive_sum_once(shared.scan, value);
  shared.by_line[minor_index()][major_index()] = value;
  barrier();
  uint32_t& in_order = shared.by_line[major_index()][minor_index()];
  const Scanned scanned = group_exclusive_sum_once(shared.scan, in_order);
  in_order = scanned.before;
  barrier();
  return {shared.by_line[minor_index()][major_index()], scanned.total};
}

// Calls visit(i) with constants for the bits of a mask. Most runs of four are empty in the whole wave.
template <class Visit>
UNDULA_DEVICE void for_each_bit(uint32_t mask, Visit visit) {
  const uint32_t in_wave = wave_or(mask);
  UNDULA_UNROLL
  for (int first = 0; first < side; first += 4) {
    if ((in_wave >> first & 15) == 0) continue;
    UNDULA_UNROLL
    for (int i = first; i < first + 4; ++i) {
      if ((mask >> i & 1) != 0) visit(i);
    }
  }
}

template <class Sample, int Planes>
struct QuantizeLevels {
  static constexpr int threads = block_lines;
  struct Shared {
    LoadShared<Planes> load;
    LinesShared lines;
  };

  Source source;
  SparseLevels levels;
  bool prefetches;

  // Added to a line's count: above any block's total, and 1,024 of them still fit.
  static constexpr uint32_t unrepresentable = 1U << 20;

  // Runs of four are tested together, since most hold nothing.
  UNDULA_DEVICE static uint32_t significance_mask(const Line& line, float to_steps, bool& fits) {
    uint32_t mask = 0;
    UNDULA_UNROLL
    for (int first = 0; first < side; first += 4) {
      const float largest = largest_of_four(&line[first]) * to_steps;
      if (!wave_any(largest >= 1)) continue;
      fits = fits && representable(largest);
      UNDULA_UNROLL
      for (int i = first; i < first + 4; ++i) mask |= magnitude(line[i]) * to_steps >= 1 ? 1U << i : 0;
    }
    return mask;
  }

  UNDULA_DEVICE void write_levels(Shared& shared, uint32_t slot, Plane plane, float to_steps,
                                  const Line& line) const {
    const int rank = source.field.grid.rank;
    bool fits = plane != Plane::not_finite;
    const uint32_t mask = plane == Plane::live ? significance_mask(line, to_steps, fits) : 0;
    const Scanned scanned = scan_lines(shared.lines, rank, fits ? count_ones(mask) : unrepresentable);
    if (thread_index() == 0)
      levels.counts[slot] = scanned.total < unrepresentable ? scanned.total : raw_block;
    if (scanned.total == 0 || scanned.total >= unrepresentable) return;
    levels.masks[slot * block_lines + line_index(rank)] = mask;
    if (plane != Plane::live) return;
    int32_t* values = pinned(levels.values + size_t(slot) * block_samples);
    uint32_t next = scanned.before;
    for_each_bit(mask, [&](int i) { values[next++] = truncate(line[i] * to_steps); });
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const auto scaling = Scaling<Sample>::of(coding_of(source).quantization.step);
    const Method method = {source.field.grid.rank == 3 ? 3 : 2, Basis::padded_wavelet, nullptr};
    const float silence = silence_under(1, scaling.to_steps, true);
    Tour tour(shared.load.route, source.field, source.count, SourceStops{source});
    ColumnReader reader(shared.load, tour, scaling, prefetches);
    while (tour.advance()) {
      Line line;
      const Plane plane = reader.transform(tour.template site<Sample>(), method, silence, line).plane;
      write_levels(shared, tour.slot(), plane, scaling.to_steps, line);
    }
  }
};

// Every slot of a target, tagged with what the coder left there.
struct LevelStops {
  // From `zeros` on, a tag counts the cache lines of values.
  enum Tag : uint32_t { skipped, zeros };

  uint32_t first;
  const uint32_t* counts;

  UNDULA_DEVICE static uint32_t slot(uint32_t i) { return i; }
  UNDULA_DEVICE uint32_t block(uint32_t slot) const { return first + slot; }
  UNDULA_DEVICE uint32_t tag(uint32_t slot) const {
    return counts[slot] == skipped_block ? skipped : lesser(zeros + divide_up(counts[slot], 32U), 0xFFU);
  }
};

template <class Sample, int Planes>
struct ReconstructLevels {
  static constexpr int threads = block_lines;
  struct Shared {
    StoreShared<Planes> store;
    LinesShared lines;
  };

  Target target;
  SparseLevels levels;

  // Asks for a coded block's values, a block ahead, and gives this thread's mask.
  UNDULA_DEVICE uint32_t read_ahead(uint32_t tag, uint32_t slot, int rank) const {
    if (thread_index() + LevelStops::zeros < tag)
      prefetch(levels.values + size_t(slot) * block_samples + side * thread_index());
    // Without a branch, or the load is waited for at its end.
    return levels.masks[(tag > LevelStops::zeros ? slot : 0) * block_lines + line_index(rank)];
  }

  // All loads are issued before the first is waited for.
  UNDULA_DEVICE static void fetch_line(const int32_t* next, uint32_t mask, float step, Line& line) {
    int32_t values[side] = {};
    for_each_bit(mask, [&](int i) { values[i] = load_constant(next++); });
    gather(line, [&](int i) { return bin_edge(values[i], step); });
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const auto scaling = Scaling<Sample>::of(target.control->coding.quantization.step);
    const Method method = {target.window.grid.rank == 3 ? 3 : 2, Basis::padded_wavelet, nullptr};
    shared.store.memory.forget();  // before the first barrier of scan_lines
    ColumnWriter writer(shared.store, scaling);
    const uint32_t count = target.batch.count;
    Tour tour(shared.store.route, target.window, count, LevelStops{target.batch.first, levels.counts},
              run_shift<Planes>(count));
    bool more = tour.advance();
    for (uint32_t next = read_ahead(tour.tag(), tour.slot(), method.rank); more; more = tour.advance()) {
      const uint32_t mask = next;
      next = read_ahead(tour.next_tag(), tour.next_slot(), method.rank);
      if (tour.tag() == LevelStops::skipped) continue;
      Line column;
      if (tour.tag() == LevelStops::zeros) {
        clear(column);
      } else {
        const uint32_t before = scan_lines(shared.lines, method.rank, count_ones(mask)).before;
        const int32_t* values = levels.values + size_t(tour.slot()) * block_samples + before;
        const auto fetch = [&](Line& line) { fetch_line(values, mask, scaling.step, line); };
        inverse_block(shared.store.slab, &shared.store.memory, method, {}, wave_any(mask != 0), fetch,
                      column);
      }
      writer.write(tour, tour.next_tag() != LevelStops::skipped, Sample(0), column);
    }
  }
};

}  // namespace

void quantize_levels(const Launcher& launcher, const Machine& machine, const Source& source,
                     const SparseLevels& levels) {
  if (source.field.type == SampleType::f32)
    return run_forward<QuantizeLevels, float>(launcher, "transform", machine, source, levels);
  run_forward<QuantizeLevels, double>(launcher, "transform", machine, source, levels);
}

void reconstruct_levels(const Launcher& launcher, const Machine& machine, const Target& target,
                        const SparseLevels& levels) {
  run_inverse<ReconstructLevels>(launcher, machine, target, levels);
}

}  // namespace undula::gpu
