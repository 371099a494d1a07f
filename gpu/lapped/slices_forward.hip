// Slice stage of the lapped encoder, for planes and volumes. Twin: reference_cpu/lapped/slices.cpp.
//
// Reads    the samples of a region's slices, once
// Writes   the patches of their spectra that are present, and the masks
// Threads  one workgroup per strip (strips.hpp); one thread per column, and then per row of a tile
// LDS      one row of the strip's tiles, between the transform along y and that along x; the carried halves
//
// For the transform along y, each team takes the 32 columns around a face along x, so that it can then fold
// them along x by shuffles. For the transform along x, each team takes one band of all tiles, so the teams of
// the bands that were pruned have nothing to do.
#include "gpu/lapped/lines.hpp"
#include "gpu/lapped/samples.hpp"
#include "gpu/lapped/spectra.hpp"
#include "gpu/lapped/strips.hpp"

namespace undula::gpu {
namespace {

template <class Sample>
struct ForwardSlices {
  static constexpr int threads = Strips::threads;
  static constexpr int min_workgroups = Strips::min_workgroups;
  struct Shared {
    RowOfTiles<Strips::max_tiles> tiles;
    CarriedHalves carried;
    uint32_t kept_bands[2][Strips::max_tiles + 1];  // by team; successive rows of tiles take turns
  };

  LappedPass pass;
  Field field;
  Strips strips;
  uint32_t* flags;
  Faces faces;
  // The fast path takes this many faces, from face 0 on. It needs 16 rows or none on each side of a face, and
  // a narrow stride along y.
  uint32_t fast_faces;
  int32_t pitch;  // that stride in bytes

  // This thread's column. One that lies outside the array, or past the strip, reads the nearest one inside,
  // and scales it to zero.
  struct Column {
    int64_t x;
    lapped::Working<Sample> working;
    ElementFold fold;
  };

  UNDULA_DEVICE Column own_column(lapped::Span tiles) const {
    const int64_t width = field.grid.extent.x;
    const int64_t end = min(width, int64_t(side) * tiles.end + max_overlap);
    const int64_t x = int64_t(side) * tiles.first - max_overlap + thread_index();
    Column column = {clamp<int64_t>(x, 0, end - 1), lapped::Working<Sample>::of(pass.gate.control->coding),
                     ElementFold::at<Direction::forward>(x, width)};
    if (column.x != x) column.working.scaling.down = 0;
    return column;
  }

  // Returns a bit for each band that the team's columns keep.
  UNDULA_DEVICE static uint32_t prune(const Line& line, float threshold) {
    uint32_t kept = 0;
    UNDULA_UNROLL
    for (int band = 0; band < band_count; ++band)
      kept |= largest_of_four(&line[4 * band]) > threshold ? 1U << band : 0;
    return team_or(kept);
  }

  // Folds the bands that any team keeps along x, and leaves them in LDS. Those that this team has pruned
  // become zeros.
  UNDULA_DEVICE static void hand_over(Shared& shared, ElementFold fold, uint32_t kept, uint32_t kept_by_any,
                                      const Line& line) {
    const auto x = uint32_t(thread_index() - max_overlap);
    const bool in_strip = x < side * Strips::max_tiles;
    float* const column = shared.tiles.column(in_strip ? int(x) : 0).start;
    UNDULA_UNROLL
    for (int band = 0; band < band_count; ++band) {
      if (kept_by_any >> band == 0) break;
      const ElementFold pruning = {0, (kept >> band & 1) != 0 ? fold.rotation : Rotation{0, 0}};
      UNDULA_UNROLL
      for (int ky = lapped::band_rows * band; ky < lapped::band_rows * (band + 1); ++ky) {
        const float value = pruning(line[ky], shuffle_xor(line[ky], side - 1));
        if (in_strip) column[ky * shared.tiles.pitch] = value;
      }
    }
  }

  // `first` is the number of the spectrum of the strip's first tile.
  UNDULA_DEVICE void along_x(Shared& shared, uint32_t first, lapped::Span tiles, uint32_t kept_by_any,
                             float threshold) const {
    const int band = team_index();
    const int tile = team_lane() % Strips::max_tiles;
    const int ky = lapped::band_rows * band + row_in_band();
    const bool exists = tile < int(tiles.size());
    const SpectrumRow target(pass.spectra, first + tile * pass.spectra.slices.size(), ky, exists);
    const bool is_kept = (kept_by_any >> band & 1) != 0;
    if (!wave_any(is_kept)) return target.set_patches(0);
    const int64_t width = field.grid.extent.x;
    if (is_short_tile(tiles.end - 1, width)) {
      transform_short_row<Direction::forward>(shared.tiles.rows[ky][tiles.size() - 1], true,
                                              int(width % side), *pass.matrices);
    }
    Line line;
    shared.tiles.rows[ky][tile].read(line);
    transform_full_tile<Direction::forward>(line, tiles.first + tile, width);
    target.store(line, is_kept ? threshold : __builtin_inff());
  }

  // Takes the folded columns of one row of tiles to their spectra.
  UNDULA_DEVICE void transform_row(Shared& shared, const Column& column, uint32_t first, int row,
                                   lapped::Span tiles, Line& line) const {
    const int64_t height = field.grid.extent.y;
    if (is_short_tile(row, height)) barrier();  // the row of tiles before has left LDS
    transform_tile<Direction::forward>(line, row, height, *pass.matrices, shared.tiles.spare_column());
    const uint32_t kept = prune(line, column.working.threshold);
    uint32_t* const kept_bands = shared.kept_bands[row % 2];
    if (team_lane() == 0) kept_bands[team_index()] = kept;
    barrier();
    const uint32_t kept_by_any = wave_or(kept_bands[min(team_lane(), Strips::max_tiles)]);
    if (kept_by_any != 0) {
      hand_over(shared, column.fold, kept, kept_by_any, line);
      barrier();
    }
    if (team_index() < band_count) along_x(shared, first, tiles, kept_by_any, column.working.threshold);
  }

  // Reads the rows around a face. `at_face` is the address of the first row after it. At an end of the array,
  // the half that lies outside belongs to no tile, so it may repeat the other.
  UNDULA_DEVICE void load_run(const Column& column, Sample* at_face, int face, Line& line) const {
    const Scaling<Sample>& scaling = column.working.scaling;
    if (wave_any(uint32_t(face) < fast_faces)) {
      const int first_row = face == 0 ? 0 : -max_overlap;
      const int second_row = face > faces.whole ? -max_overlap : 0;
      if (load_values_fast(at_face, first_row, second_row, pitch, scaling, line)) return;
    }
    const int64_t y = int64_t(side) * face;
    load_values_slowly(run_of(at_face, field.stride.y, -max_overlap, -y, field.grid.extent.y - y), scaling,
                       line, flags);
  }

  // Each lane asks for one of the rows around a face, at the first column of its team's tile.
  UNDULA_DEVICE void prefetch_run(const Sample* at_face) const {
    const int from_middle = team_lane() - max_overlap;
    prefetch(at_face + from_middle * field.stride.y - from_middle);
  }

  // Each pass of the loop reads the rows around the face after a tile, so it starts one tile early.
  UNDULA_DEVICE void march(Shared& shared, const Column& column, lapped::SliceTask task,
                           lapped::Span tiles) const {
    const lapped::Spectra& spectra = pass.spectra;
    const Triple& stride = field.stride;
    Sample* at_face = static_cast<Sample*>(field.data) + item_start(field, task.item).offset +
                      task.slice * stride.z + int64_t(side) * task.rows.first * stride.y +
                      column.x * stride.x;
    auto first = uint32_t(spectra.number(spectra.stack(task.item, task.rows.first, tiles.first), task.slice));
    UNDULA_KEEP_LOOP
    for (int row = int(task.rows.first) - 1; row < int(task.rows.end); ++row) {
      Line line;
      load_run(column, at_face, row + 1, line);
      at_face += side * stride.y;
      if (uint32_t(row + 3) < fast_faces) prefetch_run(at_face);
      fold_face<Direction::forward>(line, faces.overlap(row + 1));
      shared.carried.shift_into(line);
      if (row < int(task.rows.first)) continue;
      transform_row(shared, column, first, row, tiles, line);
      first += spectra.columns * spectra.slices.size();
    }
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (pass.gate.is_closed_to_quantizer()) return;
    const lapped::Span tiles = strips.own_columns();
    march(shared, own_column(tiles), strips.own_task(), tiles);
  }
};

}  // namespace

void forward_slices(const Launcher& launcher, const Machine& machine, const LappedPass& pass,
                    const Field& field, uint32_t* flags) {
  const lapped::Spectra& spectra = pass.spectra;
  const Strips strips = Strips::of(machine.config.strips_per_unit * machine.compute_units, spectra.items,
                                   spectra.slices, spectra.rows, {0, spectra.columns});
  const int64_t height = field.grid.extent.y;
  const Faces faces = Faces::of(height);
  const bool is_fast = is_narrow(field.stride.y) && height >= max_overlap;
  const uint32_t fast_faces = is_fast ? faces.whole + (height % side == 0 ? 2 : 1) : 0;
  run_for_type<ForwardSlices>(launcher, "slices", field.type, strips.workgroups(), pass, field, strips, flags,
                              faces, fast_faces, int32_t(field.stride.y * sample_bytes(field.type)));
}

}  // namespace undula::gpu
