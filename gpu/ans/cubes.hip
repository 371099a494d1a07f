// The `ans` quantizer of plain.hip again, for volumes and large LDS.
//
// For the last transform, 32 threads take a patch of 4 by 8 lines instead of a plane. Fewer patches than
// planes are live, and a patch holds whole groups, so its classes need no barrier. The other waves meanwhile
// load and transform the next block's columns, which hides the slowest part of each phase behind the other.
#include "gpu/ans/quantizer.hpp"
#include "gpu/load.hpp"

namespace undula::gpu {
namespace {

// The cell at which this thread's line starts. Sixteen threads share their groups. The live patches are
// spread over waves that are 4 apart, as those share a scheduler.
UNDULA_DEVICE ans::Cell patch_cell() {
  const int layer = major_index() / 4;
  const int quarter = (major_index() + layer) % 4;
  return {4 * layer + minor_index() / 4 % 4, 8 * quarter + 4 * (minor_index() / 16) + minor_index() % 4, 0};
}

// Of numbers under 4,096.
UNDULA_DEVICE uint32_t sum_of_sixteen(uint32_t value) {
  if (wave_width() == 32) return wave_sum(value << (lane_index() & 16)) >> (lane_index() & 16) & 0xFFFF;
  UNDULA_UNROLL
  for (int mask = 1; mask < 16; mask *= 2) value += shuffle_xor(value, mask);
  return value;
}

// Writes the levels of the line's live groups, and gives the classes of all eight. Group i has cells_in(i)
// cells.
template <class Cells>
UNDULA_DEVICE uint64_t quantize_patch(const ans::Quantizer& quantizer, const Line& line, Cells cells_in,
                                      Quad<int32_t>* levels) {
  uint32_t classes[2] = {};
  UNDULA_UNROLL
  for (int i = 0; i < side / 4; ++i) {
    const float* cells = &line[4 * i];
    if (!wave_any(quantizer.steps(largest_of_four(cells)) >= 1)) continue;
    uint32_t sum = 0;
    UNDULA_UNROLL
    for (int r = 0; r < 4; ++r) sum += ans::token_of_whole_part(quantizer.steps(cells[r]));
    const int group_class = quantizer.class_of(sum_of_sixteen(sum), cells_in(i));
    classes[i / 4] |= uint32_t(group_class) << 8 * (i % 4);
    Quad<int32_t> quad;
    UNDULA_UNROLL
    for (int r = 0; r < 4; ++r) quad.at[r] = quantizer.in_class(group_class).level(cells[r]);
    if (group_class != 0) levels[16 * i] = quad;
  }
  return classes[0] | uint64_t(classes[1]) << 32;
}

template <int Planes>
struct QuantizeCubes {
  static constexpr int threads = block_lines;
  struct Shared {
    LoadShared<Planes> load;
    alignas(4) uint8_t live_planes[side];
  };

  Source source;
  GroupedLevels groups;
  const Matrices* matrices;
  bool prefetches;

  struct Work {
    Method method;
    LineLengths lengths;
    const ans::Quantizer& quantizer;
    float silence;
  };

  // For the plane of these 32 threads. False if a coefficient may not be representable.
  UNDULA_DEVICE static bool transform_rows(Shared& shared, const Work& work) {
    const Strip<1> row = {shared.load.slab.planes[major_index()].at[minor_index()]};
    Line line;
    gather(line, row);
    const float energy = plane_energy(line);
    const bool live = wave_any(energy >= work.silence);
    if (minor_index() == 0) shared.live_planes[major_index()] = live ? 1 : 0;
    if (live) transform_line<Direction::forward>(row, work.method, work.lengths.x, Into::strip, line);
    return energy * work.quantizer.to_steps * work.quantizer.to_steps < 0x1p61F;
  }

  // A silent plane has kept its rows as they were, and no transform makes a level of them.
  UNDULA_DEVICE void finish_patches(Shared& shared, const Work& work, uint32_t slot) const {
    const ans::Cell cell = patch_cell();
    const Strip<pitch> strip = {&shared.load.slab.planes[cell.a].at[0][cell.b]};
    const bool live = wave_any(reinterpret_cast<const uint32_t*>(shared.live_planes)[cell.a / 4] != 0);
    const bool is_short = work.method.is_short(work.lengths.z);
    Line line = {};
    if (live) gather(line, strip);
    if (is_short && live && wave_any(energy_of(line) >= work.silence)) {
      forward_by_matrix(strip, work.method.matrices->dct, work.lengths.z, line);
      gather(line, strip);
    }
    barrier();
    const uint32_t group = slot * ans::group_count + ans::group_of(cell.a, cell.b, 0);
    const auto cells_in = [&](int i) {
      if (!work.lengths.ragged) return uint32_t(ans::group_size);
      const auto held = [](int length, int at) { return uint32_t(clamped(length - at / 4 * 4, 1, 4)); };
      return held(work.lengths.y, cell.a) * held(work.lengths.x, cell.b) * held(work.lengths.z, 4 * i);
    };
    uint64_t classes = 0;
    if (live && wave_any(energy_of(line) >= work.silence)) {
      if (!is_short) work.method.forward(line);
      auto* levels = reinterpret_cast<Quad<int32_t>*>(groups.levels) + (16 * group + minor_index() % 16);
      classes = quantize_patch(work.quantizer, line, cells_in, levels);
    }
    if (minor_index() % 16 == 0) *reinterpret_cast<uint64_t*>(groups.classes + group) = classes;
  }

  // The slab must be free, and is free on return.
  UNDULA_DEVICE void quantize(Shared& shared, ColumnReader<float, Planes>& reader,
                              const ColumnView<float>& samples, const Work& work, uint32_t slot) const {
    Line column;
    const bool mine_vary = reader.read(samples, column);
    forward_columns(shared.load.slab, work.method, work.lengths.y, column);
    const bool varies = barrier_any(mine_vary);
    const bool taken = !barrier_any(!transform_rows(shared, work)) && varies;
    if (thread_index() == 0) groups.blocks[slot] = {0, taken ? 1 : deferred_block};
    if (taken) finish_patches(shared, work, slot);
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (!takes_batch(source, groups)) return;
    const auto [scaling, quantizer, silence] = PlainStep::of(coding_of(source));
    Tour tour(shared.load.route, source.field, source.count, SourceStops{source});
    ColumnReader reader(shared.load, tour, scaling, prefetches);
    while (tour.advance()) {
      // Whole cubes get a copy of the code to themselves, without the tests and registers that edges need.
      if (wave_any(tour.is_whole())) {
        const Work work = {{3, Basis::dct, nullptr}, {side, side, side, side, false}, quantizer, silence};
        quantize(shared, reader, tour.template inside_column<float>(), work, tour.slot());
      } else {
        const auto site = tour.template site<float>();
        quantize(shared, reader, site.column, {{3, Basis::dct, matrices}, site.lengths, quantizer, silence},
                 tour.slot());
      }
    }
  }
};

}  // namespace

void quantize_cubes(const Launcher& launcher, const Machine& machine, const Source& source,
                    const GroupedLevels& groups) {
  const uint32_t units = lesser(source.count, machine.compute_units);
  if (stages_in<QuantizeCubes<roomy>>(machine, source)) {
    return run(launcher, "transform", "patches, and most of the next block in LDS",
               QuantizeCubes<roomy>{source, groups, machine.matrices, true}, units);
  }
  run(launcher, "transform", "patches, whole block in LDS",
      QuantizeCubes<side>{source, groups, machine.matrices, prefetches(machine, source.field)}, units);
}

}  // namespace undula::gpu
