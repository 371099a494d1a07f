// Slice stage of the lapped transform in both directions, for arrays of rank 1.
// Twin: reference_cpu/lapped/slices.cpp.
//
// Reads    the samples of a region, or the patches of its spectra that are present
// Writes   the other of the two
// Threads  one per tile of 32 samples, so 32 per spectrum; the decoder then has one per sample
// LDS      the workgroup's tiles: a short one, and in the decoder all before they are unfolded
#include "gpu/lapped/lines.hpp"

#include "gpu/dispatch.hpp"
#include "gpu/lapped/samples.hpp"
#include "gpu/lapped/spectra.hpp"

namespace undula::gpu {
namespace {

constexpr int line_threads = 128;

struct LineTiles {
  float tiles[line_threads][side + 1];

  UNDULA_DEVICE LdsLine<1> own() { return {tiles[thread_index()]}; }
};

template <class Sample>
struct ForwardLines {
  static constexpr int threads = line_threads;
  using Shared = LineTiles;

  LappedPass pass;
  Field field;
  uint32_t* flags;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (pass.gate.is_closed_to_quantizer()) return;
    const lapped::Spectra& spectra = pass.spectra;
    const uint32_t wanted = workgroup_index() * (threads / side) + team_index();
    const auto number = uint32_t(min<uint64_t>(wanted, spectra.count() - 1));
    const uint32_t item = spectra.items.first + number / spectra.rows.size();
    const int ky = lapped::band_rows * (team_lane() % band_count) + row_in_band();
    const int64_t tile = int64_t(side) * (spectra.rows.first + number % spectra.rows.size()) + ky;
    const int64_t extent = field.grid.extent.x;
    const auto working = lapped::Working<Sample>::of(pass.gate.control->coding);
    Sample* const origin = static_cast<Sample*>(field.data) + item_start(field, item).offset;
    const auto load_folded = [&](int64_t face, Line& run) {
      load_values_slowly(run_of(origin, field.stride.x, side * face - max_overlap, 0, extent),
                         working.scaling, run, flags);
      fold_face<Direction::forward>(run, overlap_before(face, extent));
    };
    Line earlier;
    Line line;
    load_folded(tile, earlier);
    load_folded(tile + 1, line);
    join_halves(earlier, line);
    transform_tile<Direction::forward>(line, tile, extent, *pass.matrices, shared.own());
    SpectrumRow(spectra, number, ky, number == wanted).store(line, working.threshold);
  }
};

// A workgroup writes the samples from the middle of its first tile to the middle of its last.
template <class Sample>
struct InverseLines {
  static constexpr int threads = line_threads;
  static constexpr int faces = threads - 1;
  using Shared = LineTiles;

  LappedPass pass;
  SliceOutput output;
  uint32_t workgroups_per_item;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const Field& window = output.window;
    const uint32_t item = output.items.first + workgroup_index() / workgroups_per_item;
    const ItemStart start = item_start(window, item);
    if (!start.visible || pass.gate.is_closed_to_quantizer()) return;
    const lapped::Spectra& spectra = pass.spectra;
    const int64_t extent = window.grid.extent.x;
    const int64_t first_tile = (window.begin.x + max_overlap) / side - 1 +
                               int64_t(faces) * (workgroup_index() % workgroups_per_item);
    const int64_t tile = first_tile + thread_index();
    const auto row = uint32_t(tile >> 5);
    Line line;
    SpectrumRow(spectra, spectra.stack(item, row, 0), int(tile & (side - 1)), spectra.rows.holds(row))
        .load(line);
    transform_tile<Direction::inverse>(line, tile, extent, *pass.matrices, shared.own());
    shared.own().write(line);
    barrier();

    const auto scaling = output_scaling<Sample>(pass, output);
    const auto element = [&](int i) { return shared.tiles[i / side][i % side]; };
    for (int i = max_overlap + thread_index(); i < max_overlap + side * faces; i += threads) {
      const int64_t x = side * first_tile + i;
      if (x < window.begin.x || x >= window.end.x) continue;
      const auto fold = ElementFold::at<Direction::inverse>(x, extent);
      Sample* const to =
          static_cast<Sample*>(window.data) + start.offset + (x - window.begin.x) * window.stride.x;
      store_streaming(to, scaling.store(fold(element(i), element(i + fold.to_mirror))));
    }
  }
};

}  // namespace

void forward_lines(const Launcher& launcher, const LappedPass& pass, const Field& field, uint32_t* flags) {
  const auto workgroups = uint32_t(divide_up<uint64_t>(pass.spectra.count(), line_threads / side));
  run_for_type<ForwardLines>(launcher, "slices", field.type, workgroups, pass, field, flags);
}

void inverse_lines(const Launcher& launcher, const LappedPass& pass, const SliceOutput& output) {
  const Field& window = output.window;
  const int64_t faces =
      divide_up<int64_t>(window.end.x + max_overlap, side) - (window.begin.x + max_overlap) / side;
  const auto per_item = uint32_t(divide_up<int64_t>(faces, InverseLines<float>::faces));
  run_for_type<InverseLines>(launcher, "slices", window.type, per_item * output.items.size(), pass, output,
                             per_item);
}

}  // namespace undula::gpu
