// The lapped decoder's last stage, fused with the imaging condition. Each thread decodes a piece of a slice
// into its own memory, where it stays in the cache until it is added to the image. Tiles that are empty are
// left out.
#include "cpu_pipeline/correlation.hpp"

#include <cstring>

#include "cpu_pipeline/lapped.hpp"

namespace undula::cpu {
namespace {

using lapped::SliceTask, lapped::Span, lapped::Spectra;

constexpr int64_t cache_line = 64;

// The processor's own prefetcher stops at each page. The address may lie past the array, which a prefetch
// allows.
void prefetch_ahead_of(const void* address) {
  constexpr uintptr_t distance = 4096;
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(address) + distance));
}

template <class Sample>
void correlate_samples(const RowPiece& row, Sample weight) {
  auto* const image = static_cast<Sample*>(row.written);
  const auto* const snapshot = static_cast<const Sample*>(row.second);
  const auto* const other = static_cast<const Sample*>(row.third);
  const auto [to, from, with] = row.step.of;
  if (to == 1 && from == 1 && with == 1) {
    // Where a run of the snapshot is zero, the other two arrays stay out of the cache.
    constexpr int64_t run = 64;
    static constexpr Sample zeros[run] = {};
    for (int64_t first = 0; first < row.length; first += run) {
      const int64_t end = min(first + run, row.length);
      if (snapshot[first] == 0 && std::memcmp(snapshot + first, zeros, (end - first) * sizeof(Sample)) == 0)
        continue;
      for (int64_t i = first; i < end; i += cache_line / sizeof(Sample)) {
        prefetch_ahead_of(image + i);
        prefetch_ahead_of(other + i);
      }
#pragma omp simd
      for (int64_t i = first; i < end; ++i) image[i] = correlated(image[i], weight, snapshot[i], other[i]);
    }
  } else {
    for (int64_t i = 0; i < row.length; ++i)
      image[i * to] = correlated(image[i * to], weight, snapshot[i * from], other[i * with]);
  }
}

// Samples of one slice, as half-open ranges.
struct Box {
  int64_t top, bottom, left, right;
};

// The task's samples that a tile with coefficients reaches, in its own slice or in the one that it is folded
// with.
Box nonzero_box(const Grid& grid, SliceTask task, const Spectra& spectra) {
  constexpr int reach = side / 2;
  const uint32_t mirror = 2 * side * ((task.slice + reach) / side) - 1 - task.slice;
  Box box = {INT64_MAX, 0, INT64_MAX, 0};
  for (uint32_t row = max(task.rows.first, 1U) - 1; row < min(task.rows.end + 1, grid.tiles_y); ++row) {
    for (uint32_t column = 0; column < grid.tiles_x; ++column) {
      const auto is_live = [&](uint32_t slice) {
        return spectra.slices.holds(slice) &&
               spectra.masks[spectra.number(spectra.stack(task.item, row, column), slice)] != 0;
      };
      if (!is_live(task.slice) && !is_live(mirror)) continue;
      const int64_t y = int64_t(side) * row, x = int64_t(side) * column;
      box = {min(box.top, y - reach), y + side + reach, min(box.left, x - reach),
             max(box.right, x + side + reach)};
    }
  }
  return {max(box.top, int64_t(side) * task.rows.first),
          min(min(box.bottom, int64_t(side) * task.rows.end), grid.extent.y), max<int64_t>(box.left, 0),
          min(box.right, grid.extent.x)};
}

// A window of the image's array that is one box of one slice, packed at `data`.
Field buffer_for(const Field& image, uint32_t slice, const Box& box, void* data) {
  Field buffer = image;
  buffer.data = data;
  buffer.begin = {slice, box.top, box.left};
  buffer.end = {slice + 1, box.bottom, box.right};
  buffer.stride = {0, box.right - box.left, 1};
  std::memset(buffer.item_stride, 0, sizeof buffer.item_stride);
  return buffer;
}

void add_to_image(const Field& image, const Correlation& correlation, uint32_t item, const Field& buffer) {
  const auto at = [&](const Field& field, int64_t y) {
    const int64_t offset =
        item_start(field, item).offset + (buffer.begin.z - field.begin.z) * field.stride.z +
        (y - field.begin.y) * field.stride.y + (buffer.begin.x - field.begin.x) * field.stride.x;
    return static_cast<std::byte*>(field.data) + offset * sample_bytes(field.type);
  };
  const Field& other = correlation.other;
  for (int64_t y = buffer.begin.y; y < buffer.end.y; ++y) {
    correlate_row(
        {at(image, y), at(buffer, y), at(other, y), {{image.stride.x, 1, other.stride.x}}, buffer.stride.y},
        image.type, correlation.weight);
  }
}

}  // namespace

void correlate_row(const RowPiece& row, SampleType type, double weight) {
  type == SampleType::f32 ? correlate_samples(row, float(weight)) : correlate_samples(row, weight);
}

// A lapped stream has no raw block, so an entry is the length of a body.
bool is_fusable(const Header& header, Bytes stream) {
  if (!header.lapped) return false;
  const std::byte* record = stream.data() + header.records_offset();
  for (uint32_t block = 0; block < header.blocks; ++block) {
    if (header.entry(block) == empty_entry) continue;
    uint32_t first_word = 0;
    std::memcpy(&first_word, record + 4, 4);
    if (!has_no_lists(first_word)) return false;
    record += 4 * (1 + size_t(header.entry(block)));
  }
  return true;
}

void LappedStages::correlate_slice(const Field& image, const Correlation& correlation, double step,
                                   SliceTask task, const Spectra& spectra, Worker& worker) const {
  constexpr int64_t widest_piece = 2048;
  const Box nonzero = nonzero_box(image.grid, task, spectra);
  for (int64_t left = nonzero.left; left < nonzero.right; left += widest_piece) {
    const int64_t right = min(left + widest_piece, nonzero.right);
    const int64_t height =
        int64_t(sizeof worker.records) / ((right - left) * sample_bytes(image.type)) / side * side;
    for (int64_t top = nonzero.top; top < nonzero.bottom; top += height) {
      const Box box = {top, min(top + height, nonzero.bottom), left, right};
      const Field buffer = buffer_for(image, task.slice, box, worker.records);
      const Span rows = {uint32_t(box.top / side), uint32_t(divide_up<int64_t>(box.bottom, side))};
      kernels_.inverse_slice(buffer, step, {task.item, task.slice, rows}, spectra, worker.workspace);
      add_to_image(image, correlation, task.item, buffer);
    }
  }
}

}  // namespace undula::cpu
