// Slice stage of the lapped encoder, for planes and volumes. Twin: reference_cpu/lapped/slices.cpp.
//
// Reads    the samples of a region's slices, once
// Writes   the patches of their spectra that are present, and the masks
// Threads  a workgroup marches down a strip (strips.hpp); first one thread per column, then one per row of a
// tile LDS      one row of the strip's tiles, between the transform along y and that along x
//
// Along y, each team takes the 32 columns around a face, so it can fold them by shuffles. Along x, each team
// takes one band of all tiles, so the teams of the bands that were pruned have nothing to do.
#include "gpu/lapped/lines.hpp"
#include "gpu/lapped/samples.hpp"
#include "gpu/lapped/spectra.hpp"
#include "gpu/lapped/strips.hpp"

namespace undula::gpu {
namespace {

template <class Sample>
struct ForwardSlices {
  static constexpr int threads = Strips::threads;
  static constexpr int min_workgroups = Strips::workgroups_per_unit;
  struct Shared {
    TileRow rows[side][Strips::max_tiles];
    uint32_t kept_bands[Strips::max_tiles + 1];  // by team
  };

  LappedPass pass;
  Field field;
  Strips strips;
  uint32_t* flags;
  bool prefetches;

  // This thread's column. One that lies outside the array reads the nearest one inside, and scales it to
  // zero.
  struct Column {
    int64_t x;
    lapped::Working<Sample> working;
    ElementFold fold;
  };

  UNDULA_DEVICE Column own_column(lapped::Span tiles) const {
    const int64_t width = field.grid.extent.x;
    const int64_t x = int64_t(side) * tiles.first - max_overlap + thread_index();
    Column column = {clamp<int64_t>(x, 0, width - 1), lapped::Working<Sample>::of(pass.gate.control->coding),
                     ElementFold::at<Direction::forward>(x, width)};
    if (column.x != x) column.working.scaling.down = 0;
    return column;
  }

  // Prunes the bands of the team's columns, folds the others along x, and leaves all in LDS.
  UNDULA_DEVICE void hand_over(Shared& shared, const Column& column, const Line& line) const {
    uint32_t kept = 0;
    UNDULA_UNROLL
    for (int band = 0; band < band_count; ++band)
      kept |= largest_of_four(&line[4 * band]) > column.working.threshold ? 1U << band : 0;
    const uint32_t kept_by_wave = wave_or(kept);
    kept = team_or(kept);
    if (team_lane() == 0) shared.kept_bands[team_index()] = kept;
    const auto x = uint32_t(thread_index() - max_overlap);
    const bool in_strip = x < side * Strips::max_tiles;
    float* first = &shared.rows[0][x / side % Strips::max_tiles][x % side];
    UNDULA_UNROLL
    for (int ky = 0; ky < side; ky += lapped::band_rows) {
      const int band = ky / lapped::band_rows;
      float folded[lapped::band_rows] = {};
      if ((kept_by_wave >> band & 1) != 0) {
        UNDULA_UNROLL
        for (int i = 0; i < lapped::band_rows; ++i) {
          const float value = column.fold(line[ky + i], shuffle_xor(line[ky + i], side - 1));
          folded[i] = wave_width() == side || (kept >> band & 1) != 0 ? value : 0;
        }
      }
      UNDULA_UNROLL
      for (int i = 0; i < lapped::band_rows; ++i) {
        if (in_strip) first[(ky + i) * Strips::max_tiles * TileRow::pitch] = folded[i];
      }
    }
  }

  UNDULA_DEVICE void along_x(Shared& shared, lapped::SliceTask task, uint32_t row, lapped::Span tiles,
                             float threshold) const {
    const int band = team_index();
    const int tile = team_lane() % Strips::max_tiles;
    const int ky = lapped::band_rows * band + row_in_band();
    const bool exists = tile < int(tiles.size());
    const lapped::Spectra& spectra = pass.spectra;
    const SpectrumRow target(
        spectra, spectra.number(spectra.stack(task.item, row, tiles.first + tile), task.slice), ky, exists);
    if (!wave_any(exists && ((shared.kept_bands[tile] | shared.kept_bands[tile + 1]) >> band & 1) != 0))
      return target.set_patches(0);
    Line line;
    UNDULA_UNROLL
    for (int i = 0; i < side / 4; ++i) set_quad(line, i, shared.rows[ky][tile].quads[i]);
    transform_tile<Direction::forward>(line, tiles.first + tile, field.grid.extent.x, *pass.matrices);
    target.store(line, threshold);
  }

  // Each pass of the loop reads the rows around the face after a tile, so it starts one tile early.
  UNDULA_DEVICE void march(Shared& shared, const Column& column, lapped::SliceTask task,
                           lapped::Span tiles) const {
    const int64_t height = field.grid.extent.y;
    Sample* const origin = static_cast<Sample*>(field.data) + item_start(field, task.item).offset +
                           task.slice * field.stride.z + column.x * field.stride.x;
    const bool has_columns = wave_any(team_index() <= int(tiles.size()));
    CarriedHalf carried;
    UNDULA_KEEP_LOOP
    for (int row = int(task.rows.first) - 1; row < int(task.rows.end); ++row) {
      const bool wanted = row >= int(task.rows.first);
      Line line;
      if (has_columns) {
        const int64_t y = int64_t(side) * row + max_overlap;
        load_values(run_of(origin, field.stride.y, y, 0, height), column.working.scaling, line, flags);
        const int64_t next_y = y + side + team_lane();
        if (prefetches && next_y < height && row + 1 < int(task.rows.end))
          prefetch(origin + next_y * field.stride.y);
        fold_face<Direction::forward>(line, overlap_before(row + 1, height));
        carried.shift_into(line);
        if (wanted) transform_tile<Direction::forward>(line, row, height, *pass.matrices);
      }
      if (!wanted) continue;
      barrier();  // the row of tiles before has left LDS
      if (has_columns) hand_over(shared, column, line);
      barrier();
      if (team_index() < band_count) along_x(shared, task, row, tiles, column.working.threshold);
    }
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (pass.gate.is_closed_to_quantizer()) return;
    const lapped::Span tiles = strips.own_columns();
    const Column column = own_column(tiles);
    strips.for_each_task([&](lapped::SliceTask task) { march(shared, column, task, tiles); });
  }
};

}  // namespace

void forward_slices(const Launcher& launcher, const Machine& machine, const LappedPass& pass,
                    const Field& field, uint32_t* flags) {
  const lapped::Spectra& spectra = pass.spectra;
  const Strips strips =
      Strips::of(machine, spectra.items, spectra.slices, spectra.rows, {0, spectra.columns});
  run_for_type<ForwardSlices>(launcher, "slices", field.type, strips.workgroups(), pass, field, strips, flags,
                              machine.tuning.prefetch == 1 && field.stride.x == 1);
}

}  // namespace undula::gpu
