// Stage: load and store. It finds a block's samples in the caller's array, one slice at a time.
// Twin: reference_cpu/block_io.cpp.
//
// A full slice whose samples are adjacent along x is read and written in place. Any other passes through a
// `Tile`.
#pragma once

#include "core/quantizer.hpp"
#include "fast_cpu/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// This says where a slice lies in the window. Sample (y, x) is data[offset + y * pitch + x * stride.x].
struct SliceView : Slice {
  int64_t offset, pitch;
  int64_t begin_x, end_x;  // the window's limits along x, counted from the slice's origin
  int row_advance;         // how far along x each row starts after the last: 32 for rank 1, else 0
  int first_row, end_row;  // the rows in the window; `end_row` is one past them
  bool in_place;           // whether the slice is full, all in the window, and adjacent along x

  // The columns of row y that lie in the window start at the first of these, and end before the second.
  int first_column(int y) const { return clamp_to_side(begin_x - int64_t(y) * row_advance); }
  int end_column(int y) const { return clamp_to_side(end_x - int64_t(y) * row_advance); }
  bool holds(int y, int x) const {
    return y >= first_row && y < end_row && x >= first_column(y) && x < end_column(y);
  }
  bool visible() const { return first_row < end_row; }
};

// This makes the views of one block's slices.
class SliceLocator {
 public:
  SliceLocator() = default;
  SliceLocator(const Field& field, uint32_t block)
      : field_(&field), place_(place_of(field.grid, block)), item_(item_start(field, place_.item)) {
    compute_view(0, first_);
  }

  // In a block of rank 3, a slice differs from the first only in z, which saves most of the arithmetic.
  HWY_INLINE void view(int z, SliceView& view) const {
    if (field_->grid.rank < 3 || !first_.visible() || first_.origin.z + z >= field_->end.z) {
      return compute_view(z, view);
    }
    view = first_;
    view.origin.z = first_.origin.z + z;
    view.offset = first_.offset + z * field_->stride.z;
  }

 private:
  HWY_NOINLINE void compute_view(int z, SliceView& view) const {
    const Field& field = *field_;
    const Slice slice = slice_of(field.grid, place_, z);
    const Triple at = {slice.origin.z - field.begin.z, slice.origin.y - field.begin.y,
                       slice.origin.x - field.begin.x};
    const bool linear = field.grid.rank == 1;
    static_cast<Slice&>(view) = slice;
    view.offset = item_.offset + at.z * field.stride.z + at.y * field.stride.y + at.x * field.stride.x;
    view.pitch = linear ? side * field.stride.x : field.stride.y;
    view.begin_x = -at.x;
    view.end_x = field.end.x - slice.origin.x;
    view.row_advance = linear ? side : 0;
    view.first_row = clamp_to_side(-at.y);
    view.end_row = linear ? slice.rows : clamp_to_side(field.end.y - slice.origin.y);
    if (!item_.visible || !slice_in_window(field, slice)) view.end_row = 0;
    view.in_place = field.stride.x == 1 && view.first_row == 0 && view.end_row == side &&
                    view.first_column(0) == 0 && view.end_column(side - 1) == side;
  }

  const Field* field_ = nullptr;
  Place place_ = {};
  ItemStart item_ = {};
  SliceView first_ = {};
};

// This holds a block's true lengths, and its place in memory.
struct BlockView {
  const Field& field;
  int rank, slices, samples;
  // The block's own slices are followed by the next block's first, for `ahead_of`.
  SliceView slice[side + 1];

  BlockView(const Field& window, uint32_t block)
      : field(window),
        rank(window.grid.rank),
        slices(slice_count(window.grid, place_of(window.grid, block))),
        samples(samples_in_block(window.grid, block)) {
    view_slices(block, slices, slice);
    view_slices(min(block + 1, field.grid.blocks - 1), 1, slice + slices);
  }

  // Returns a prefetcher for the slice after slice z. One slice is far enough ahead, and more would evict
  // each other where the pitches are powers of two.
  HWY_INLINE Prefetch ahead_of(int z) const {
    const SliceView& view = slice[z + 1];
    if (field.stride.x != 1 || !view.visible() || view.begin_x > 0 || view.end_column(0) == 0) return {};
    const int64_t size = sample_bytes(field.type);
    // The last row of a rank 1 array may be shorter than the others, and is then left out.
    const bool ends_short = view.end_column(view.end_row - 1) < view.end_column(0);
    const int rows = view.end_row - view.first_row - (ends_short ? 1 : 0);
    return {static_cast<const char*>(field.data) + (view.offset + view.first_row * view.pitch) * size,
            view.pitch * size, rows, view.end_column(0) * size};
  }

  // Returns the length of line (a, b), along the axis that is transformed last. See core/ans/format.hpp.
  int line_length(int a, int b) const {
    if (rank == 3) return b < slice[0].row_length(a) ? slices : 0;
    return b < slices ? slice[b].row_length(a) : 0;
  }

 private:
  void view_slices(uint32_t block, int count, SliceView* views) const {
    const SliceLocator locator(field, block);
    for (int z = 0; z < count; ++z) locator.view(z, views[z]);
  }
};

// This points at 32 rows of 32 adjacent samples, which may be aligned to only 4 bytes.
template <class Sample>
struct Rows {
  Sample* first;
  int64_t pitch;

  Sample* operator[](int y) const { return first + y * pitch; }

  Sample at(int y, int x) const {
    Sample sample;
    std::memcpy(&sample, reinterpret_cast<const char*>((*this)[y] + x), sizeof sample);
    return sample;
  }
};

// A tile is an aligned copy of one slice's samples.
template <class Sample>
struct alignas(64) Tile {
  Sample at[side][side];

  Rows<Sample> rows() { return {at[0], side}; }
  HWY_INLINE void fill(Sample sample) {
    const Tag<Sample> tag;
    for (Sample* row : at) {
      for (int x = 0; x < side; x += lanes_in<Sample>) Store(Set(tag, sample), tag, row + x);
    }
  }
};

template <class Sample>
Rows<Sample> rows_in_place(const Field& field, const SliceView& view) {
  return {static_cast<Sample*>(field.data) + view.offset, view.pitch};
}

template <class Sample>
char* address_of(const Field& field, const SliceView& view, int y, int x) {
  const int64_t offset = view.offset + y * view.pitch + x * field.stride.x;
  return static_cast<char*>(field.data) + offset * int64_t(sizeof(Sample));
}

template <class Sample>
Sample sample_at(const BlockView& block, int z, int y, int x) {
  Sample sample;
  std::memcpy(&sample, address_of<Sample>(block.field, block.slice[z], y, x), sizeof sample);
  return sample;
}

// Copies `count` samples. The strides are in samples too.
template <class Sample>
HWY_INLINE void copy_row(char* to, int64_t to_stride, const char* from, int64_t from_stride, int count) {
  constexpr int64_t size = sizeof(Sample);
  const Tag<uint8_t> tag;
  int64_t x = 0;
  for (; to_stride == 1 && from_stride == 1 && x + lanes_in<Sample> <= count; x += lanes_in<Sample>) {
    StoreU(LoadU(tag, reinterpret_cast<const uint8_t*>(from + x * size)), tag,
           reinterpret_cast<uint8_t*>(to + x * size));
  }
  for (; x < count; ++x) std::memcpy(to + x * to_stride * size, from + x * from_stride * size, size);
}

// Returns the slice's rows, which lie either in the array or in `tile`. The places past the block's edges
// read as `padding`. The window must be the whole array.
template <class Sample>
HWY_NOINLINE Rows<Sample> read_slice(const Field& field, const SliceView& view, Sample padding,
                                     Tile<Sample>& tile) {
  if (view.in_place) return rows_in_place<Sample>(field, view);
  if (view.samples() < block_lines) tile.fill(padding);
  for (int y = 0; y < view.rows; ++y) {
    copy_row<Sample>(reinterpret_cast<char*>(tile.at[y]), 1, address_of<Sample>(field, view, y, 0),
                     field.stride.x, view.row_length(y));
  }
  return tile.rows();
}

// Writes only the samples that lie in the window.
template <class Sample>
HWY_NOINLINE void write_slice(const Field& window, const SliceView& view, const Tile<Sample>& tile) {
  if (view.in_place) {
    const Rows<Sample> rows = rows_in_place<Sample>(window, view);
    for (int y = 0; y < side; ++y) {
      UNDULA_UNROLL
      for (int x = 0; x < side; x += lanes_in<Sample>)
        StoreU(Load(Tag<Sample>(), &tile.at[y][x]), Tag<Sample>(), rows[y] + x);
    }
    return;
  }
  for (int y = view.first_row; y < view.end_row; ++y) {
    const int first = view.first_column(y);
    if (first >= view.end_column(y)) continue;
    copy_row<Sample>(address_of<Sample>(window, view, y, first), window.stride.x,
                     reinterpret_cast<const char*>(&tile.at[y][first]), 1, view.end_column(y) - first);
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
