// Slice stage of the lapped decoder, for planes and volumes. Twin: reference_cpu/lapped/slices.cpp.
//
// Reads    the patches that are present in the spectra of each slice and of its mirror image along z
// Writes   the samples of a window, once; or it adds them to an image, where they are not zero
// Threads  a workgroup marches down a strip (strips.hpp); first one thread per row of a tile, then one per
// column LDS      one row of the strip's tiles and of their two neighbours, between the transform along x and
// that along y
//
// A store to a part of a 32-byte sector is slow, even if another wave writes the rest. So where all rows of
// the window lie alike in their sectors, the threads move left until each team starts on one.
#include "gpu/lapped/lines.hpp"
#include "gpu/lapped/samples.hpp"
#include "gpu/lapped/spectra.hpp"
#include "gpu/lapped/strips.hpp"

namespace undula::gpu {
namespace {

template <class Sample, bool Correlates>
struct InverseSlices {
  static constexpr int threads = Strips::threads;
  static constexpr int min_workgroups = Strips::workgroups_per_unit;
  static constexpr int read_tiles = Strips::max_tiles + 2;
  static constexpr int rows_at_once = threads / read_tiles;
  struct Shared {
    TileRow rows[side][read_tiles];
  };

  LappedPass pass;
  SliceOutput output;
  Strips strips;  // its rows number the faces, each with the 16 rows of samples on both sides
  Correlation correlation;

  // This thread's column.
  struct Column {
    Sample* origin;       // of row 0
    const Sample* other;  // likewise, in a correlation
    bool in_window;
    int in_lds, mirror_in_lds;  // these count floats from the start of a row
    ElementFold fold;
  };

  UNDULA_DEVICE static int place_in_row(int x) { return x / side * TileRow::pitch + x % side; }

  // The address that row 0 of a column would have.
  UNDULA_DEVICE static Sample* top_of(const Field& window, lapped::SliceTask task, int64_t x) {
    return static_cast<Sample*>(window.data) + item_start(window, task.item).offset +
           (task.slice - window.begin.z) * window.stride.z - window.begin.y * window.stride.y +
           (x - window.begin.x) * window.stride.x;
  }

  UNDULA_DEVICE Column own_column(lapped::SliceTask task, lapped::Span tiles) const {
    constexpr int per_sector = 32 / sizeof(Sample);
    const Field& window = output.window;
    const int64_t first = int64_t(side) * tiles.first;
    Sample* const corner = top_of(window, task, first);
    const bool rows_lie_alike = window.stride.x == 1 && window.stride.y % per_sector == 0;
    const int shift =
        rows_lie_alike ? int(reinterpret_cast<uintptr_t>(corner) / sizeof(Sample) % per_sector) : 0;
    // The last strip also takes the columns that the shift leaves over.
    const bool in_strip = thread_index() < side * int(tiles.size()) || tiles.end == strips.columns.end;
    const int wanted = thread_index() - shift;
    const bool in_window = in_strip && first + wanted >= window.begin.x && first + wanted < window.end.x;
    const int x = in_window ? wanted : 0;
    const auto fold = ElementFold::at<Direction::inverse>(first + x, window.grid.extent.x);
    return {corner + x * window.stride.x,
            Correlates ? top_of(correlation.other, task, first + x) : nullptr,
            in_window,
            place_in_row(side + x),
            place_in_row(side + x + fold.to_mirror),
            fold};
  }

  // Unfolds one row of tiles along z, transforms it along x, and leaves it in LDS. Returns the number of its
  // rows up to the last band that has a patch. The others are not written.
  UNDULA_DEVICE int along_x(Shared& shared, lapped::SliceTask task, int row, lapped::Span tiles,
                            ElementFold along_z) const {
    const lapped::Spectra& spectra = pass.spectra;
    const int tile = thread_index() % read_tiles;
    const uint32_t column = tiles.first + tile - 1;
    const bool exists = spectra.rows.holds(row) && column < spectra.columns && tile < int(tiles.size()) + 2;
    const uint64_t number = spectra.number(spectra.stack(task.item, row, column), task.slice);
    const uint64_t mirror = number + along_z.to_mirror;
    const lapped::PatchMask own_mask = exists ? load_constant(spectra.masks + number) : 0;
    const lapped::PatchMask mirror_mask = exists ? load_constant(spectra.masks + mirror) : 0;
    // Every wave has a lane for each tile, so all waves find the same number.
    const int rows = lapped::band_rows * int(wave_max(bands_up_to_last(own_mask | mirror_mask)));
    UNDULA_KEEP_LOOP
    for (int first = 0; first < rows; first += rows_at_once) {
      const int ky = first + thread_index() / read_tiles;
      const bool has_line = ky < min(rows, first + rows_at_once);
      if (!wave_any(has_line)) break;
      const auto patches = [&](lapped::PatchMask mask) {
        return has_line ? uint32_t(mask >> lapped::patch_bit(ky, 0)) : 0;
      };
      Line line;
      load_unfolded(SpectrumRow(spectra, number, ky, exists), patches(own_mask),
                    SpectrumRow(spectra, mirror, ky, exists), patches(mirror_mask), along_z, line);
      transform_tile<Direction::inverse>(line, column, output.window.grid.extent.x, *pass.matrices);
      UNDULA_UNROLL
      for (int i = 0; i < side / 4; ++i) {
        if (has_line) shared.rows[ky][tile].quads[i] = quad_of(line, i);
      }
    }
    return rows;
  }

  UNDULA_DEVICE static uint32_t bands_up_to_last(lapped::PatchMask mask) {
    const auto high = uint32_t(mask >> 32);
    return (high != 0 ? 32 + bit_length(high) + 7 : bit_length(uint32_t(mask)) + 7) / 8;
  }

  // The upper half of a row is mostly absent, and then costs neither instructions nor registers.
  UNDULA_DEVICE static void load_unfolded(const SpectrumRow& own, uint32_t own_patches,
                                          const SpectrumRow& mirror, uint32_t mirror_patches,
                                          ElementFold fold, Line& line) {
    clear(line);
    UNDULA_UNROLL
    for (int half = 0; half < 2; ++half) {
      if (half == 1 && !wave_any(((own_patches | mirror_patches) & 0xC) != 0)) break;
      UNDULA_UNROLL
      for (int i = 4 * half; i < 4 * half + 4; ++i) {
        const Quad<float> values = own.quad(i, own_patches);
        const Quad<float> mirrored = mirror.quad(i, mirror_patches);
        UNDULA_UNROLL
        for (int k = 0; k < 4; ++k) line[4 * i + k] = fold(values.at[k], mirrored.at[k]);
      }
    }
  }

  // Reads the column's first `rows` coefficients, and unfolds them along x.
  UNDULA_DEVICE static void take_over(Shared& shared, const Column& column, int rows, Line& line) {
    UNDULA_UNROLL
    for (int ky = 0; ky < side; ++ky) {
      if (ky % lapped::band_rows == 0 && ky >= rows) break;
      const float* row = &shared.rows[ky][0][0];
      line[ky] = column.fold(row[column.in_lds], row[column.mirror_in_lds]);
    }
  }

  // The loads of several rows go out before any is waited for.
  template <class Snapshot>
  UNDULA_DEVICE void correlate(const ColumnView<Sample>& image, const Sample* other,
                               Snapshot snapshot) const {
    constexpr int at_once = 32 / sizeof(Sample);
    const int64_t stride = opaque(image.stride);
    const int64_t other_stride = opaque(correlation.other.stride.y);
    Sample* at = image.start;
    UNDULA_UNROLL
    for (int first = 0; first < side; first += at_once, at += at_once * stride) {
      Sample sums[at_once] = {};
      Sample factors[at_once] = {};
      UNDULA_UNROLL
      for (int i = 0; i < at_once; ++i, other += other_stride) {
        if (!image.holds(first + i)) continue;
        sums[i] = load_streaming(at + i * stride);
        factors[i] = load_streaming(other);
      }
      UNDULA_UNROLL
      for (int i = 0; i < at_once; ++i) {
        const Sample sum = correlated(sums[i], Sample(correlation.weight), snapshot(first + i), factors[i]);
        if (image.holds(first + i)) store_streaming(at + i * stride, sum);
      }
    }
  }

  UNDULA_DEVICE void store(const Column& column, const Scaling<Sample>& scaling, int face,
                           const Line& line) const {
    if (!column.in_window) return;
    const Field& window = output.window;
    const int64_t start = int64_t(side) * face - max_overlap;
    const auto run = run_of(column.origin, window.stride.y, start, window.begin.y, window.end.y);
    const auto sample = [&](int y) { return scaling.store(line[y]); };
    if (Correlates) return correlate(run, column.other + start * correlation.other.stride.y, sample);
    run.is_whole() ? store_whole_column(run, sample) : store_any_column(run, sample);
  }

  // The rows around a face need the tiles on both of its sides, so the loop starts one tile early.
  UNDULA_DEVICE void march(Shared& shared, const Scaling<Sample>& scaling, lapped::SliceTask task,
                           lapped::Span tiles) const {
    const Triple& extent = output.window.grid.extent;
    if (!item_start(output.window, task.item).visible) return;
    const Column column = own_column(task, tiles);
    const auto along_z = ElementFold::at<Direction::inverse>(task.slice, extent.z);
    const bool has_columns = wave_any(column.in_window);
    CarriedHalf carried;
    bool carries_any = false;
    UNDULA_KEEP_LOOP
    for (int row = int(task.rows.first) - 1; row < int(task.rows.end); ++row) {
      const int rows = along_x(shared, task, row, tiles, along_z);
      Line line;
      clear(line);
      if (rows > 0) {
        barrier();
        if (has_columns) take_over(shared, column, rows, line);
        barrier();
        if (has_columns) transform_tile<Direction::inverse>(line, row, extent.y, *pass.matrices);
      }
      carried.shift_into(line);
      const bool is_zero = rows == 0 && !carries_any;
      carries_any = rows > 0;
      if (row < int(task.rows.first) || !has_columns || (Correlates && is_zero)) continue;
      fold_face<Direction::inverse>(line, overlap_before(row, extent.y));
      store(column, scaling, row, line);
    }
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (pass.gate.is_closed_to_quantizer()) return;
    const lapped::Span tiles = strips.own_columns();
    const auto scaling = output_scaling<Sample>(pass, output);
    strips.for_each_task([&](lapped::SliceTask task) { march(shared, scaling, task, tiles); });
  }
};

template <class Sample>
using StoreSlices = InverseSlices<Sample, false>;
template <class Sample>
using CorrelateSlices = InverseSlices<Sample, true>;

}  // namespace

void inverse_slices(const Launcher& launcher, const Machine& machine, const LappedPass& pass,
                    const SliceOutput& output, const std::optional<Correlation>& correlation) {
  const Field& window = output.window;
  const auto runs = [](int64_t begin, int64_t end) {
    return lapped::Span{uint32_t(begin / side), uint32_t(divide_up<int64_t>(end, side))};
  };
  const Strips strips = Strips::of(machine, output.items, {uint32_t(window.begin.z), uint32_t(window.end.z)},
                                   runs(window.begin.y + max_overlap, window.end.y + max_overlap),
                                   runs(window.begin.x, window.end.x));
  if (correlation)
    return run_for_type<CorrelateSlices>(launcher, "slices", window.type, strips.workgroups(), pass, output,
                                         strips, *correlation);
  run_for_type<StoreSlices>(launcher, "slices", window.type, strips.workgroups(), pass, output, strips,
                            Correlation{});
}

}  // namespace undula::gpu
