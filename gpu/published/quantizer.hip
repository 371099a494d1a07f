// Transform and quantizer of the published codecs, in both directions.
// Twin: reference_cpu/published/quantizer.cpp.
//
// Reads    the samples of one batch of blocks, or what the coder left of them
// Writes   each block's masks and nonzero levels in scratch, or its samples in the caller's window
// Threads  one persistent workgroup per compute unit, one thread per line of a block
// LDS      a slab of the block, the schedule of blocks, and a prefix sum over the lines
#include "gpu/block_load.hpp"
#include "gpu/block_store.hpp"
#include "gpu/prefix_sum.hpp"
#include "gpu/published/codec.hpp"

namespace undula::gpu {
namespace {

struct LinesShared {
  ScanShared<block_lines> scan;
  uint32_t by_line[side][pitch];
};

// Returns this thread's line in the order of `Levels`.
// Below rank 3, thread 32 row + tile has line 32 tile + row.
UNDULA_DEVICE int line_index(int rank) {
  return rank == 3 ? thread_index() : side * minor_index() + major_index();
}

// Takes a prefix sum in line order. The caller must pass a barrier before the next.
UNDULA_DEVICE Scanned scan_lines(LinesShared& shared, int rank, uint32_t value) {
  if (rank == 3) return workgroup_exclusive_sum_once(shared.scan, value);
  shared.by_line[minor_index()][major_index()] = value;
  barrier();
  uint32_t& in_order = shared.by_line[major_index()][minor_index()];
  const Scanned scanned = workgroup_exclusive_sum_once(shared.scan, in_order);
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

template <class Sample, class Lds>
struct QuantizeLevels {
  static constexpr int threads = block_lines;
  struct Shared {
    LoadShared<Lds> load;
    LinesShared lines;
  };

  Source source;
  SparseLevels levels;
  bool prefetches;

  // A line that does not fit counts as this many levels. That is above any block's total, and 1,024 of them
  // still fit.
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
      for (int i = first; i < first + 4; ++i) mask |= abs(line[i]) * to_steps >= 1 ? 1U << i : 0;
    }
    return mask;
  }

  // If each thread stores its own values, each store touches another sector. So a volume's block with at
  // least this many values gathers them in the slab, and each plane stores its values as one run.
  static constexpr uint32_t dense_block = 4096;

  // The slab is free on return.
  UNDULA_DEVICE static void write_through_slab(Shared& shared, uint32_t mask, uint32_t before, float to_steps,
                                               const Line& line, int32_t* values) {
    const uint32_t start = shuffle(before, lane_index() - minor_index());
    const uint32_t count = shuffle(before + count_ones(mask), lane_index() | (side - 1)) - start;
    // The plane's padding keeps threads with equally many values off each other's banks.
    float(&plane)[side][pitch] = shared.load.slab.planes[major_index() % Lds::planes].at;
    const auto staged = [&](uint32_t i) -> float& { return plane[i / side][i % side]; };
    UNDULA_KEEP_LOOP
    for (int first = 0; first < side; first += Lds::planes) {
      if (owns_plane_from<Lds::planes>(first)) {
        uint32_t next = before - start;
        for_each_bit(mask, [&](int i) { staged(next++) = line[i]; });
        wave_sync();
        for (uint32_t i = minor_index(); i < count; i += side)
          values[start + i] = truncate(staged(i) * to_steps);
      }
      barrier();
    }
  }

  UNDULA_DEVICE void write_levels(Shared& shared, uint32_t local, PlaneState plane, float to_steps,
                                  const Line& line) const {
    const int rank = source.field.grid.rank;
    bool fits = plane != PlaneState::not_finite;
    const uint32_t mask = plane == PlaneState::significant ? significance_mask(line, to_steps, fits) : 0;
    const Scanned scanned = scan_lines(shared.lines, rank, fits ? count_ones(mask) : unrepresentable);
    if (thread_index() == 0)
      levels.counts[local] = scanned.total < unrepresentable ? scanned.total : raw_block;
    if (scanned.total == 0 || scanned.total >= unrepresentable) return;
    levels.masks[local * block_lines + line_index(rank)] = mask;
    int32_t* values = opaque(levels.values + size_t(local) * block_samples);
    if (rank == 3 && scanned.total >= dense_block) [[unlikely]]
      return write_through_slab(shared, mask, scanned.before, to_steps, line, values);
    if (plane != PlaneState::significant) return;
    uint32_t next = scanned.before;
    for_each_bit(mask, [&](int i) { values[next++] = truncate(line[i] * to_steps); });
  }

  // A wave whose planes have no levels would only wait for the others' transforms. Its registers are free, so
  // it reads its columns of the next block meanwhile. On an H100 that gains 2 to 4%.
  UNDULA_DEVICE void quantize_reading_ahead(Shared& shared, BlockIterator<SourceBlocks>& blocks,
                                            ColumnReader<Sample, Lds>& reader, const LineTransform& transform,
                                            float skip_energy, float to_steps) const {
    Line column;
    bool has_column = false;
    for (bool more = blocks.advance(); more;) {
      if (!has_column) reader.read(blocks.template view<Sample>().column, column);
      Line line;
      const PlaneState plane =
          forward_block(shared.load.slab, transform, LineLengths::full(), skip_energy, column, line);
      const uint32_t local = blocks.local();
      more = blocks.advance();
      // The next column goes into `line`, so that the compiler needs no second set of registers for it.
      has_column = more && plane != PlaneState::significant;
      if (has_column) reader.read(blocks.template view<Sample>().column, line);
      write_levels(shared, local, plane, to_steps, line);
      gather(column, [&](int y) { return line[y]; });
    }
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const auto scaling = Scaling<Sample>::of(source.current_coding().quantization.step);
    const LineTransform transform = {.rank = source.field.grid.rank == 3 ? 3 : 2,
                                     .basis = Basis::padded_wavelet};
    const float skip_energy = skip_energy_for(1, scaling.to_steps, true);
    BlockIterator blocks(shared.load.schedule, source.field, source.count, SourceBlocks{source});
    ColumnReader reader(shared.load, blocks, scaling, prefetches);
    // Staging already brings the next block in early, and reading ahead as well would cost 2%.
    // Reading ahead has been timed only on binary32 samples.
    if constexpr (Lds::staged_slices == 0 && sizeof(Sample) == 4) {
      quantize_reading_ahead(shared, blocks, reader, transform, skip_energy, scaling.to_steps);
    } else {
      while (blocks.advance()) {
        Line line;
        const PlaneState plane =
            reader.transform(blocks.template view<Sample>(), transform, skip_energy, line).plane;
        write_levels(shared, blocks.local(), plane, scaling.to_steps, line);
      }
    }
  }
};

// Every block of a target, tagged with what the coder left of it.
struct TaggedBlocks {
  // From `zeros` on, a tag counts the cache lines of values.
  enum Tag : uint32_t { skipped, zeros };

  uint32_t first;
  const uint32_t* counts;

  UNDULA_DEVICE static uint32_t local(uint32_t i) { return i; }
  UNDULA_DEVICE uint32_t block(uint32_t local) const { return first + local; }
  UNDULA_DEVICE uint32_t tag(uint32_t local) const {
    return counts[local] == skipped_block ? skipped : min(zeros + divide_up(counts[local], 32U), 0xFFU);
  }
};

template <class Sample, class Lds>
struct ReconstructLevels {
  static constexpr int threads = block_lines;
  struct Shared {
    StoreShared<Lds> store;
    LinesShared lines;
    Scaling<Sample> scaling;  // in registers it would be spilled, and its load would wait behind the stores
  };

  Target target;
  SparseLevels levels;

  // Asks for a coded block's values, a block ahead, and returns this thread's mask.
  UNDULA_DEVICE uint32_t read_ahead(uint32_t tag, uint32_t local, int rank) const {
    if (thread_index() + TaggedBlocks::zeros < tag)
      prefetch(levels.values + size_t(local) * block_samples + side * thread_index());
    // This has no branch, because the wave would wait for the load at the branch's end.
    return levels.masks[(tag > TaggedBlocks::zeros ? local : 0) * block_lines + line_index(rank)];
  }

  // All loads are issued before the first is waited for.
  UNDULA_DEVICE static void fetch_line(const int32_t* next, uint32_t mask, float step, Line& line) {
    int32_t values[side] = {};
    for_each_bit(mask, [&](int i) { values[i] = load_constant(next++); });
    gather(line, [&](int i) { return bin_edge(values[i], step); });
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (thread_index() == 0) shared.scaling = Scaling<Sample>::of(target.control->coding.quantization.step);
    const LineTransform transform = {.rank = target.window.grid.rank == 3 ? 3 : 2,
                                     .basis = Basis::padded_wavelet};
    shared.store.zero_planes.forget();
    barrier();
    ColumnWriter writer(shared.store, shared.scaling);
    const uint32_t count = target.batch.count;
    BlockIterator blocks(shared.store.schedule, target.window, count,
                         TaggedBlocks{target.batch.first, levels.counts},
                         ColumnWriter<Sample, Lds>::run_length(target.window.grid, count));
    bool more = blocks.advance();
    for (uint32_t next = read_ahead(blocks.tag(), blocks.local(), transform.rank); more;
         more = blocks.advance()) {
      const uint32_t mask = next;
      const auto read_next = [&] {
        next = read_ahead(blocks.next_tag(), blocks.next_local(), transform.rank);
      };
      // The turns at a small slab leave no register for the next mask, so there it is read after them.
      if (Lds::planes == side || blocks.tag() == TaggedBlocks::skipped) read_next();
      if (blocks.tag() == TaggedBlocks::skipped) continue;
      writer.prepare(blocks);
      Line column;
      if (blocks.tag() == TaggedBlocks::zeros) {
        clear(column);
      } else {
        const uint32_t before = scan_lines(shared.lines, transform.rank, count_ones(mask)).before;
        const int32_t* values = levels.values + size_t(blocks.local()) * block_samples + before;
        const auto fetch = [&](Line& line) { fetch_line(values, mask, shared.scaling.step, line); };
        inverse_block(shared.store.slab, shared.store.zero_planes, transform, {}, wave_any(mask != 0), fetch,
                      column);
      }
      if (Lds::planes < side) read_next();
      writer.write(blocks, blocks.next_tag() != TaggedBlocks::skipped, Sample(0), column);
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
