#include "reference_cpu/lapped/slices.hpp"

#include <array>
#include <cstring>

#include "core/lapped/choices.hpp"
#include "reference_cpu/lapped/lines.hpp"
#include "reference_cpu/lapped/spectra.hpp"

namespace undula::reference {
namespace {

using lapped::SliceTask, lapped::Spectra;

// The 32 rows of one row of tiles, at the array's full width.
using TileRow = std::array<std::vector<float>, side>;

// ---- Forward

// Reads the samples of one slice as working values, and notes what it meets.
template <class Sample>
struct SliceReader {
  ItemView item;
  int64_t z;
  Scaling<Sample> scaling;
  uint32_t flags = 0;

  float at(int64_t y, int64_t x) {
    Sample sample;
    std::memcpy(&sample, item.address({z, y, x}), sizeof sample);
    if (!is_finite(sample)) flags |= lapped::met_missing;
    const float value = is_finite(sample) ? scaling.load(sample) : 0;
    if (abs(value) >= lapped::too_large) flags |= lapped::met_too_large;
    return value;
  }
};

// Zeroes each band, in each run of 32 columns around a face, in which no magnitude exceeds the threshold.
void prune_bands(TileRow& rows, float threshold) {
  const auto width = int64_t(rows[0].size());
  for (int first_row = 0; first_row < side; first_row += lapped::band_rows) {
    const auto band = std::span(rows).subspan(first_row, lapped::band_rows);
    for (int64_t face = 0; face - max_overlap < width; face += side) {
      const int64_t begin = max<int64_t>(face - max_overlap, 0);
      const int64_t end = min(face + max_overlap, width);
      bool kept = false;
      for (const auto& row : band) {
        for (int64_t x = begin; x < end; ++x) kept = kept || abs(row[x]) > threshold;
      }
      if (kept) continue;
      for (auto& row : band) std::fill(row.begin() + begin, row.begin() + end, 0.0F);
    }
  }
}

template <class Sample>
TileRow along_y(SliceReader<Sample>& reader, Triple extent, int64_t row) {
  TileRow rows;
  rows.fill(std::vector<float>(extent.x));
  for (int64_t x = 0; x < extent.x; ++x) {
    Line line;
    lapped_coefficients([&](int64_t y) { return reader.at(y, x); }, row, extent.y, line);
    for (int ky = 0; ky < side; ++ky) rows[ky][x] = line[ky];
  }
  return rows;
}

template <class Sample>
uint32_t forward(const Field& field, const Coding& coding, SliceTask task, const Spectra& spectra) {
  const Triple extent = field.grid.extent;
  const auto working = lapped::Working<Sample>::of(coding);
  SliceReader<Sample> reader = {ItemView(field, task.item), task.slice, working.scaling};
  float coefficients[side][side];
  for (int64_t row = task.rows.first; row < task.rows.end; ++row) {
    if (field.grid.rank == 1) {
      // The rows of a line's tile are 32 neighbouring tiles of its transform.
      for (int y = 0; y < side; ++y)
        lapped_coefficients([&](int64_t x) { return reader.at(0, x); }, side * row + y, extent.x,
                            coefficients[y]);
      TileSpectrum(spectra, task.item, task.slice, row, 0).set(coefficients, working.threshold);
      continue;
    }
    TileRow rows = along_y(reader, extent, row);
    prune_bands(rows, working.threshold);
    for (int64_t column = 0; column < field.grid.tiles_x; ++column) {
      for (int ky = 0; ky < side; ++ky)
        lapped_coefficients([&](int64_t x) { return rows[ky][x]; }, column, extent.x, coefficients[ky]);
      TileSpectrum(spectra, task.item, task.slice, row, column).set(coefficients, working.threshold);
    }
  }
  return reader.flags;
}

// ---- Inverse

// Row ky of the tiles in a row of tiles is line 32 row + ky, and has its coefficients at 32 column + kx.
// Returns one of them, after unfolding along z.
float coefficient(const Grid& grid, SliceTask task, const Spectra& spectra, int64_t line, int64_t i) {
  const auto in_slice = [&](int64_t z) {
    return TileSpectrum(spectra, task.item, z, line / side, i / side).at(int(line % side), int(i % side));
  };
  return unfolded(in_slice, task.slice, grid.extent.z);
}

template <class Sample>
void inverse(const Field& window, double step, SliceTask task, const Spectra& spectra) {
  const Grid& grid = window.grid;
  const Field part = lapped::window_in(window, {{}, {task.slice / side, task.slice / side + 1}, task.rows});
  const ItemView item(part, task.item);
  const auto store = [&](int64_t y, int64_t x, float value) {
    const Sample sample = Scaling<Sample>::of(step).store(value);
    std::memcpy(item.address({task.slice, y, x}), &sample, sizeof sample);
  };
  const LinePart along_x = {part.begin.x, part.end.x, grid.extent.x};
  const LinePart along_y = {part.begin.y, part.end.y, grid.extent.y};
  if (grid.rank == 1) {
    const auto values = inverse_lapped(
        [&](int64_t i) { return coefficient(grid, task, spectra, i / side, i % side); }, along_x);
    for (int64_t x = along_x.begin; x < along_x.end; ++x) store(0, x, values[x - along_x.begin]);
    return;
  }
  std::vector<std::vector<float>> rows;
  for (int64_t line = side * along_y.first_tile(); line < side * along_y.end_tile(); ++line)
    rows.push_back(
        inverse_lapped([&](int64_t i) { return coefficient(grid, task, spectra, line, i); }, along_x));
  for (int64_t x = along_x.begin; x < along_x.end; ++x) {
    const auto values = inverse_lapped(
        [&](int64_t line) { return rows[line - side * along_y.first_tile()][x - along_x.begin]; }, along_y);
    for (int64_t y = along_y.begin; y < along_y.end; ++y) store(y, x, values[y - along_y.begin]);
  }
}

}  // namespace

uint32_t forward_slice(const Field& field, const Coding& coding, SliceTask task, const Spectra& spectra,
                       void* /*workspace*/) {
  return field.type == SampleType::f32 ? forward<float>(field, coding, task, spectra)
                                       : forward<double>(field, coding, task, spectra);
}

void inverse_slice(const Field& window, double step, SliceTask task, const Spectra& spectra,
                   void* /*workspace*/) {
  if (window.type == SampleType::f32) return inverse<float>(window, step, task, spectra);
  inverse<double>(window, step, task, spectra);
}

}  // namespace undula::reference
