#include "cpu_pipeline/lapped.hpp"

#include <algorithm>

#include "core/lapped/choices.hpp"

namespace undula::cpu {
namespace {

using lapped::Region, lapped::SliceTask, lapped::Span, lapped::Spectra;

Spectra room_for_spectra(Scratch& memory, uint64_t count) {
  auto* const values =
      static_cast<float*>(memory.reserve(count * (block_lines * sizeof(float) + sizeof(lapped::PatchMask))));
  return {values, reinterpret_cast<lapped::PatchMask*>(values + count * block_lines), {}, {}, {}, 0};
}

}  // namespace

void* Scratch::reserve(uint64_t bytes) {
  const uint64_t count = divide_up<uint64_t>(bytes, sizeof(CacheLine));
  if (count > count_) {
    lines_.reset();
    count_ = 0;
    lines_ = std::make_unique_for_overwrite<CacheLine[]>(count);
    count_ = count;
  }
  return lines_.get();
}

// Calls work(worker, task) for tasks that cover these slices. A task has all rows of a slice if there are
// enough slices for the threads, since the rows at its ends cost twice.
template <class Work>
void LappedStages::for_each_task(const Grid& grid, Span items, Span slices, Span rows, const Pause& pause,
                                 const Work& work) {
  constexpr uint32_t least_rows = 4;
  constexpr uint64_t tiles_between_pauses = 1024 * side;
  constexpr uint32_t longest_run = 8;  // the masks of eight slices share a cache line
  const uint32_t slice_count = items.size() * slices.size();
  const uint32_t wanted_pieces = divide_up(4 * uint32_t(pool_.size()) - 3, slice_count);
  const auto most_rows = uint32_t(divide_up<uint64_t>(tiles_between_pauses / side, grid.tiles_x));
  const uint32_t piece_rows =
      max(min(divide_up(rows.size(), wanted_pieces), most_rows), min(least_rows, rows.size()));
  const uint32_t pieces = divide_up(rows.size(), piece_rows);
  const auto batch = uint32_t(max<uint64_t>(tiles_between_pauses / piece_rows / grid.tiles_x, pool_.size()));
  for (uint32_t first = 0; first < slice_count * pieces; first += batch) {
    pool_.for_each(min(batch, slice_count * pieces - first), longest_run, [&](Worker& worker, uint32_t i) {
      const uint32_t slice = (first + i) % slice_count;
      const uint32_t row = rows.first + (first + i) / slice_count * piece_rows;
      work(worker, SliceTask{items.first + slice / slices.size(),
                             slices.first + slice % slices.size(),
                             {row, min(row + piece_rows, rows.end)}});
    });
    if (pause) pause();
  }
}

std::vector<Region> LappedStages::start_encoding(const Field& field, const Coding& coding) {
  const bool decodes = lapped::may_compare_samples(coding.settings);
  const lapped::Splitting splitting(field.grid,
                                    decodes ? lapped::Reach::neighbours : lapped::Reach::folded_slices,
                                    uint64_t(side) * region_blocks_, UINT32_MAX);
  if (!transformed_) {
    spectra_ = room_for_spectra(spectra_memory_, splitting.spectra());
    const bool summarizes =
        is_searched(coding.settings.quality) && splitting.is_single() && field.grid.extent.z >= side;
    summaries_ = summarizes ? static_cast<lapped::BlockSummary*>(
                                  summaries_memory_.reserve(field.grid.blocks * sizeof(lapped::BlockSummary)))
                            : nullptr;
  }
  if (decodes) {
    decoded_ = room_for_spectra(decoded_memory_, splitting.spectra());
    decoded_samples_ = samples_memory_.reserve(splitting.samples() * sample_bytes(field.type));
  }
  return splitting.regions(lapped::whole_region(field.grid));
}

// The passes of a search over an array of one region share its spectra.
void LappedStages::forward_slices(const Field& field, const Coding& coding, const Region& region,
                                  const Pause& pause) {
  const Transformed wanted = {region, coding.transform_step};
  if (transformed_ == wanted) return;
  spectra_ = spectra_.for_encoding(field.grid, region);
  for (uint32_t block = 0; summaries_ != nullptr && block < field.grid.blocks; ++block)
    summaries_[block].is_set = false;
  std::atomic<uint32_t> flags = 0;
  for_each_task(field.grid, spectra_.items, spectra_.slices, spectra_.rows, pause,
                [&](Worker& worker, SliceTask task) {
                  flags |= kernels_.forward_slice(field, coding, task, spectra_, worker.workspace);
                });
  flags_ = flags;
  transformed_ = wanted;
}

bool LappedStages::decode_own_levels(const Field& field, const Coding& coding, const Region& region) {
  const Spectra decoded = cleared_spectra(field.grid, region);
  std::atomic<bool> representable = true;
  for (const Span blocks : lapped::blocks_touching(field.grid, lapped::with_neighbours(field.grid, region))) {
    pool_.for_each(blocks.size(), max_blocks_in_a_row, [&](Worker& worker, uint32_t i) {
      if (!kernels_.round_trip(field, coding, blocks.first + i, spectra_, decoded, worker.workspace))
        representable = false;
    });
  }
  decoded_field_ = lapped::packed_window(field.grid, field.type, region, decoded_samples_);
  inverse_slices(decoded_field_, coding.quantization.step, region, decoded, {});
  return representable;
}

bool LappedStages::prepare(const Field& field, const Coding& coding, Region region, bool decodes,
                           const Pause& pause) {
  const Grid& grid = field.grid;
  region = lapped::completing_its_blocks(grid, region);
  forward_slices(field, coding,
                 decodes ? lapped::with_whole_blocks(grid, lapped::with_neighbours(grid, region)) : region,
                 pause);
  if ((flags_ & lapped::met_too_large) != 0) return false;
  return !decodes || decode_own_levels(field, coding, region);
}

lapped::Comparison LappedStages::comparison(const Field& field) const {
  return {field, (flags_ & lapped::met_missing) != 0, decoded_field_};
}

std::vector<Region> LappedStages::start_decoding(const Field& window) {
  const lapped::Splitting splitting(window.grid, lapped::Reach::folded_slices,
                                    uint64_t(side) * region_blocks_, UINT32_MAX);
  // A plan that both encodes and decodes then touches the same pages.
  forget();
  decoded_ = room_for_spectra(spectra_memory_, splitting.spectra());
  return splitting.regions(lapped::region_of(window));
}

Spectra LappedStages::cleared_spectra(const Grid& grid, const Region& region) const {
  const Spectra spectra = decoded_.for_decoding(grid, region);
  std::fill_n(spectra.masks, spectra.count(), 0);
  return spectra;
}

void LappedStages::inverse_slices(const Field& window, double step, const Region& region,
                                  const Spectra& spectra, const Pause& pause,
                                  const Correlation* correlation) {
  const Field part = lapped::window_in(window, region);
  const Span slices = {uint32_t(part.begin.z), uint32_t(part.end.z)};
  for_each_task(window.grid, region.items, slices, region.rows, pause, [&](Worker& worker, SliceTask task) {
    if (correlation != nullptr) return correlate_slice(window, *correlation, step, task, spectra, worker);
    if (item_start(window, task.item).visible)
      kernels_.inverse_slice(window, step, task, spectra, worker.workspace);
  });
}

}  // namespace undula::cpu
