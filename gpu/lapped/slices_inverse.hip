// Slice stage of the lapped decoder, for planes and volumes. Twin: reference_cpu/lapped/slices.cpp.
//
// Reads    the patches that are present in the spectra of each slice and of its mirror image along z
// Writes   the samples of a window, once; or it adds them to an image, where they are not zero
// Threads  one workgroup per strip (strips.hpp); one thread per row of a tile, and then per column
// LDS      one row of the strip's tiles and of their two neighbours, between the transform along x and that
//          along y; the carried halves
//
// A store to a part of a 32-byte sector is slow, even if another wave writes the rest. So where all rows of
// the window lie alike in their sectors, the threads move left until each team starts on one.
#include "gpu/lapped/face_writer.hpp"
#include "gpu/lapped/lines.hpp"
#include "gpu/lapped/spectra.hpp"
#include "gpu/lapped/strips.hpp"

namespace undula::gpu {
namespace {

template <class Sample, bool Correlates>
struct InverseSlices {
  static constexpr int threads = Strips::threads;
  static constexpr int min_workgroups = Strips::min_workgroups;
  static constexpr int read_tiles = Strips::max_tiles + 2;
  static constexpr int rows_at_once = threads / read_tiles;
  struct Shared {
    RowOfTiles<read_tiles> tiles;
    CarriedHalves carried;
    const Sample* row_ends[threads / side];  // by team
  };

  LappedPass pass;
  SliceOutput output;
  Strips strips;  // its rows number the faces, each with the 16 rows of samples on both sides
  Faces faces;
  FastRows fast_rows;
  Correlation correlation;

  // This thread's column.
  struct Column {
    OutputColumn<Sample> output;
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
    return {{corner + x * window.stride.x, Correlates ? top_of(correlation.other, task, first + x) : nullptr},
            in_window,
            place_in_row(side + x),
            place_in_row(side + x + fold.to_mirror),
            fold};
  }

  // The tile that this thread takes along x, in one row of tiles after another.
  class TileCursor {
   public:
    struct Masks {
      lapped::PatchMask own, mirror;
    };

    UNDULA_DEVICE TileCursor(const lapped::Spectra& spectra, lapped::SliceTask task, lapped::Span tiles,
                             int to_mirror)
        : spectra_(spectra), to_mirror_(to_mirror) {
      const uint32_t column = tiles.first + tile() - 1;
      in_array_ = column < spectra.columns && tile() < tiles.size() + 2;
      number_ = uint32_t(spectra.number(spectra.stack(task.item, task.rows.first, column), task.slice)) -
                2 * row_pitch();
    }

    UNDULA_DEVICE static uint32_t tile() { return uint32_t(thread_index()) % read_tiles; }

    // Moves on to the next row, and starts to load its masks. They go to `take` once there is nothing else to
    // do.
    UNDULA_DEVICE Masks advance(int row, bool wanted) {
      number_ += row_pitch();
      if (!wanted || !in_array_ || !spectra_.rows.holds(row)) return {0, 0};
      return {load_constant(spectra_.masks + number_), load_constant(spectra_.masks + mirror_number())};
    }

    // Each thread also asks for one patch to be brought into the cache.
    UNDULA_DEVICE void take(Masks masks) {
      patches_ = masks.own | masks.mirror << 4;
      const uint32_t patch = uint32_t(thread_index()) / read_tiles;
      const auto present = uint32_t(patches_ >> (8 * (patch / patches_per_band) + patch % patches_per_band));
      const float* values = spectra_.values + patch * patch_size;
      if ((present & 1) != 0) prefetch(values + size_t(number_) * block_lines);
      if ((present & 16) != 0) prefetch(values + size_t(mirror_number()) * block_lines);
    }

    // Every wave has a lane for each tile, so all waves find the same number.
    UNDULA_DEVICE int rows_up_to_last_patch() const {
      const auto high = uint32_t(patches_ >> 32);
      const uint32_t bits = high != 0 ? 32 + bit_length(high) : bit_length(uint32_t(patches_));
      return lapped::band_rows * int(divide_up(wave_max(bits), 8U));
    }

    // The upper half of a row is mostly absent, and then costs no instructions.
    UNDULA_DEVICE void load_unfolded(uint32_t ky, bool wanted, ElementFold along_z, Line& line) const {
      const uint32_t present = wanted ? uint32_t(patches_ >> 8 * (ky / lapped::band_rows)) : 0;
      const SpectrumRow own(spectra_, number_, ky, true);
      const SpectrumRow mirror(spectra_, mirror_number(), ky, true);
      clear(line);
      UNDULA_UNROLL
      for (int i = 0; i < side / 4; ++i) {
        if (i == side / 8 && !wave_any((present & 0xCC) != 0)) break;
        const Quad<float> values = own.quad(i, present);
        const Quad<float> mirrored = mirror.quad(i, present >> 4);
        UNDULA_UNROLL
        for (int k = 0; k < 4; ++k) line[4 * i + k] = along_z(values.at[k], mirrored.at[k]);
      }
    }

   private:
    UNDULA_DEVICE uint32_t row_pitch() const { return spectra_.columns * spectra_.slices.size(); }
    UNDULA_DEVICE uint32_t mirror_number() const { return number_ + to_mirror_; }

    const lapped::Spectra& spectra_;
    int to_mirror_;
    bool in_array_;
    uint32_t number_;
    lapped::PatchMask patches_ = 0;  // the upper half of each byte is that of the mirror image
  };

  // A team has left up to four rows of the short tile in LDS as they were, and now transforms them. They are
  // among the rows from `first` on.
  UNDULA_DEVICE void along_short_tile(Shared& shared, int first, int rows, int tile) const {
    const int row = (side * major_index() + read_tiles - 1 - tile) / read_tiles + minor_index() / 8;
    const bool wanted =
        (row * read_tiles + tile) / side == major_index() && row < min(rows - first, rows_at_once);
    transform_short_row<Direction::inverse>(shared.tiles.rows[wanted ? first + row : 0][tile], wanted,
                                            int(output.window.grid.extent.x % side), *pass.matrices);
  }

  // Unfolds the first `rows` rows of the cursor's tiles along z, transforms them along x, and leaves them in
  // LDS.
  UNDULA_DEVICE void along_x(Shared& shared, const TileCursor& cursor, int rows, lapped::Span tiles,
                             ElementFold along_z) const {
    const auto tile = int(cursor.tile());
    const int64_t width = output.window.grid.extent.x;
    const int64_t short_tile = width / side - tiles.first + 1;
    UNDULA_KEEP_LOOP
    for (int first = 0; first < rows; first += rows_at_once) {
      const int ky = first + int(uint32_t(thread_index()) / read_tiles);
      const bool has_line = ky < min(rows, first + rows_at_once);
      if (!wave_any(has_line)) break;
      Line line;
      cursor.load_unfolded(ky, has_line, along_z, line);
      if (has_line) {
        transform_full_tile<Direction::inverse>(line, int64_t(tiles.first) + tile - 1, width);
        shared.tiles.rows[ky][tile].write(line);
      }
      if (width % side != 0 && short_tile < read_tiles)
        along_short_tile(shared, first, rows, int(short_tile));
    }
  }

  // Reads the column's first `rows` coefficients, and unfolds them along x.
  UNDULA_DEVICE static void take_over(Shared& shared, const Column& column, int rows, Line& line) {
    clear(line);
    const auto take_band = [&](int first) {
      UNDULA_UNROLL
      for (int ky = first; ky < first + lapped::band_rows; ++ky) {
        const float* row = &shared.tiles.rows[ky][0][0];
        line[ky] = column.fold(row[column.in_lds], row[column.mirror_in_lds]);
      }
    };
    UNDULA_UNROLL
    for (int first = 0; first < side; first += lapped::band_rows) {
      // Without the optimization barrier, the tests would nest, and each way out of them would clear the rest
      // of the line again.
      if (first < opaque(rows)) take_band(first);
    }
  }

  UNDULA_DEVICE static bool has_nonzero(const Line& line) {
    uint32_t bits = 0;
    UNDULA_UNROLL
    for (const float value : line) bits |= bits_as<uint32_t>(value);
    return bits << 1 != 0;  // without the sign
  }

  // Where a row of the window ends inside a sector, the rest of that must be read before it is written. The
  // last two teams have the least to do, so they ask for those sectors, at the left and at the right end.
  // This gives a team its end of row 0, or null.
  UNDULA_DEVICE const Sample* row_end_of_team(lapped::SliceTask task, lapped::Span tiles) const {
    const Field& window = output.window;
    const bool at_left = team_index() == Strips::max_tiles - 1 && tiles.first == strips.columns.first;
    const bool at_right = team_index() == Strips::max_tiles && tiles.end == strips.columns.end;
    if (window.stride.x != 1 || !(at_left || at_right)) return nullptr;
    return top_of(window, task, at_left ? window.begin.x : window.end.x);
  }

  UNDULA_DEVICE void prefetch_row_ends(const Shared& shared, int face) const {
    const Sample* top = shared.row_ends[major_index()];
    const auto y = uint32_t(side * face - max_overlap + minor_index());
    if (top == nullptr || !fast_rows.halves.holds(y / max_overlap)) return;
    const Sample* end = top + y * output.window.stride.y;
    if (reinterpret_cast<uintptr_t>(end) % 32 != 0) prefetch(end);
  }

  // The rows around a face need the tiles on both of its sides, so the loop starts one tile early.
  UNDULA_DEVICE void march(Shared& shared, const Scaling<Sample>& scaling, lapped::SliceTask task,
                           lapped::Span tiles) const {
    const Triple& extent = output.window.grid.extent;
    if (!item_start(output.window, task.item).visible) return;
    const Column column = own_column(task, tiles);
    const auto along_z = ElementFold::at<Direction::inverse>(task.slice, extent.z);
    const bool has_columns = wave_any(column.in_window);
    if (team_lane() == 0) shared.row_ends[team_index()] = row_end_of_team(task, tiles);
    wave_sync();
    TileCursor cursor(pass.spectra, task, tiles, along_z.to_mirror);
    cursor.take(cursor.advance(int(task.rows.first) - 1, true));
    UNDULA_KEEP_LOOP
    for (int row = int(task.rows.first) - 1; row < int(task.rows.end); ++row) {
      const int rows = cursor.rows_up_to_last_patch();
      if (wave_any(thread_index() < rows * read_tiles)) along_x(shared, cursor, rows, tiles, along_z);
      const auto masks = cursor.advance(row + 1, row + 1 < int(task.rows.end));
      if (!Correlates) prefetch_row_ends(shared, row);
      Line line;
      if (rows > 0) barrier();
      take_over(shared, column, has_columns ? rows : 0, line);
      if (rows > 0) barrier();
      cursor.take(masks);
      if (rows > 0 && has_columns)
        transform_tile<Direction::inverse>(line, row, extent.y, *pass.matrices, shared.tiles.spare_column());
      if (is_short_tile(row, extent.y)) barrier();
      shared.carried.shift_into(line);
      if (row < int(task.rows.first) || !has_columns || (Correlates && !wave_any(has_nonzero(line))))
        continue;
      const FaceWriter<Sample> writer = {output.window, fast_rows, scaling, column.output, row};
      if (Correlates && column.in_window) writer.prefetch_rows();
      fold_face<Direction::inverse>(line, faces.overlap(row));
      if (!column.in_window) continue;
      if constexpr (Correlates) {
        writer.correlate(correlation, line);
      } else {
        writer.store(line);
      }
    }
  }

  UNDULA_DEVICE bool is_idle() const { return pass.gate.is_known_closed(); }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (pass.gate.is_closed_to_quantizer()) return;
    march(shared, output_scaling<Sample>(pass, output), strips.own_task(), strips.own_columns());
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
  const Strips strips = Strips::of(machine.config.strips_per_unit * machine.compute_units, output.items,
                                   {uint32_t(window.begin.z), uint32_t(window.end.z)},
                                   runs(window.begin.y + max_overlap, window.end.y + max_overlap),
                                   runs(window.begin.x, window.end.x));
  const Faces faces = Faces::of(window.grid.extent.y);
  if (correlation)
    return run_for_type<CorrelateSlices>(launcher, "slices", window.type, strips.workgroups(), pass, output,
                                         strips, faces, FastRows::of(window, correlation->other),
                                         *correlation);
  run_for_type<StoreSlices>(launcher, "slices", window.type, strips.workgroups(), pass, output, strips, faces,
                            FastRows::of(window, window), Correlation{});
}

}  // namespace undula::gpu
