// Stage: slices of the lapped transform, in a plane or a volume. Twin: reference_cpu/lapped/slices.cpp.
//
// A slice is taken in strips of limited width, and a strip one face along y at a time. The 32 rows around a
// face complete the row of tiles before it, and begin the one after it. So each sample is read or written
// once, in long runs of addresses. Along x the same happens to the 32 columns around a face, which are called
// its span.
#include "fast_cpu/lapped/slices.hpp"

#include "fast_cpu/kernels.hpp"
#include "fast_cpu/lapped/one_axis.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {
namespace {

constexpr int max_strip_faces = max_row_length / side;

// The spans of some neighbouring faces along x.
struct Strip {
  int64_t first_face;
  int faces;

  int64_t first_column() const { return side * first_face - max_overlap; }
  int columns() const { return side * faces; }
};

// A row of tiles within a strip. Value (y, x) is chunk[x / wide].at[y][x % wide], with x counted from the
// strip's first column.
struct TileRow {
  WideLines chunk[max_strip_faces * wide_chunks];
};

struct SliceWorkspace {
  TileRow tile_rows[2];  // the even and the odd ones
};
static_assert(sizeof(SliceWorkspace) <= levels_offset);

// While one face is worked on, the samples around the next are prefetched: half of them while rows are loaded
// or stored, and a quarter during each of the two transforms. This is that quarter, for one `WideLines`.
template <class Sample>
constexpr int prefetch_quarter = sizeof(Sample) * (side * wide) / 4;

// Calls visit(columns, rows) for the squares that make up rows `first_ky` and on of a span. `columns` points
// into the span, and `rows` at the place of its transpose in one of the two tiles that meet there.
template <class Visit>
HWY_INLINE void for_each_square(WideLines* span, int first_ky, WideLines& before, WideLines& after,
                                Visit visit) {
  for (int x = 0; x < side; x += wide)
    visit(span[x / wide].at[first_ky],
          x < max_overlap ? before.at[max_overlap + x] : after.at[x - max_overlap]);
}

// Looks at the `wide` rows of a span from `first_ky` on, and zeroes each band in which no magnitude exceeds
// the threshold. Returns false, and does nothing, if that is true of all these bands.
HWY_INLINE bool prune_bands(WideLines* span, int first_ky, float threshold) {
  uint32_t pruned = 0;
  UNDULA_UNROLL
  for (int band = 0; band < wide / band_rows; ++band) {
    WideFloats largest = span[0].largest<band_rows>(first_ky + band_rows * band);
    UNDULA_UNROLL
    for (int i = 1; i < wide_chunks; ++i)
      largest = Max(largest, span[i].largest<band_rows>(first_ky + band_rows * band));
    pruned |= (AllFalse(wide_floats, largest > Set(wide_floats, threshold)) ? 1U : 0U) << band;
  }
  if (pruned == (1U << wide / band_rows) - 1) return false;
  for (; pruned != 0; pruned &= pruned - 1) {
    for (int i = 0; i < wide_chunks; ++i)
      span[i].clear<band_rows>(first_ky + band_rows * __builtin_ctz(pruned));
  }
  return true;
}

// Returns true if the transform along y is sure to leave nothing above the threshold in a span. The span is
// then pruned whether it is transformed or not. A coefficient is at most sqrt(32) times the largest of its
// line's 32 values, and the divisor 6 is that factor with a margin for rounding.
HWY_INLINE bool is_quiet(const WideLines* span, float threshold) {
  constexpr int rows_at_once = 8;
  for (int y = 0; y < side; y += rows_at_once) {
    for (int i = 0; i < wide_chunks; ++i) {
      if (!AllFalse(wide_floats, span[i].largest<rows_at_once>(y) > Set(wide_floats, threshold / 6)))
        return false;
    }
  }
  return true;
}

template <class Sample>
class ForwardSlice {
 public:
  ForwardSlice(const Field& field, lapped::Working<Sample> working, lapped::SliceTask task,
               const lapped::Spectra& spectra)
      : extent_(field.grid.extent),
        task_(task),
        spectra_(spectra),
        threshold_(working.threshold),
        samples_(field, task, working.scaling) {}

  // Returns `SliceFlags`.
  uint32_t run(SliceWorkspace& work) {
    // A tile needs the spans of both its faces, so neighbouring strips share a span.
    for (int64_t first = 0; first < spectra_.columns; first += max_strip_faces - 1) {
      strip_ = {first, int(min<int64_t>(spectra_.columns + 1 - first, max_strip_faces))};
      for (int64_t face = task_.rows.first; face <= task_.rows.end; ++face) {
        TileRow& before = work.tile_rows[(face + 1) % 2];
        const bool is_last = face == task_.rows.end;
        ahead_ = samples_.around(is_last ? task_.rows.first : face + 1, is_last, strip_.first_column(),
                                 strip_.columns());
        load_and_fold(face, before, work.tile_rows[face % 2]);
        if (face > task_.rows.first) transform(face - 1, before);
      }
    }
    return samples_.flags();
  }

 private:
  HWY_NOINLINE void load_and_fold(int64_t face, TileRow& before, TileRow& after) {
    const int count = strip_.columns();
    for (int k = 0; k < max_overlap; ++k) {
      RowValues rows[2];
      for (int i = 0; i < 2; ++i) {
        samples_.load(side * face + (i == 0 ? -1 - k : k), strip_.first_column(), count, rows[i]);
        ahead_.advance((count - side) * sizeof(Sample) / 2);
      }
      const Rotation rotation = rotations_before(face, extent_.y)[k];
      for (int i = 0; i < count / wide; ++i) {
        WideFloats above = Load(wide_floats, rows[0].at + i * wide);
        WideFloats below = Load(wide_floats, rows[1].at + i * wide);
        rotate_pair<Direction::forward>(above, below, rotation);
        before.chunk[i].set(side - 1 - k, above);
        after.chunk[i].set(k, below);
      }
    }
  }

  HWY_NOINLINE void transform(int64_t row, TileRow& tiles) {
    bool quiet = false;
    for (int i = 0; i < strip_.columns() / wide; ++i) {
      ahead_.advance(prefetch_quarter<Sample>);
      if (i % wide_chunks == 0) quiet = is_quiet(tiles.chunk + i, threshold_);
      const int64_t x = strip_.first_column() + i * wide;
      if (!quiet && x >= 0 && x < extent_.x)
        transform_tile<Direction::forward>(tiles.chunk[i], row, extent_.y);
    }
    PatchMask masks[max_strip_faces] = {};
    for (int first_ky = 0; first_ky < side; first_ky += wide) along_x(row, tiles, first_ky, masks);
    for (int i = 0; i + 1 < strip_.faces; ++i) stack(row, strip_.first_face + i).mask(task_.slice) = masks[i];
  }

  // Transforms `wide` rows, and stores their patches. A tile is passed over if both of its spans are pruned.
  HWY_INLINE void along_x(int64_t row, TileRow& tiles, int first_ky, PatchMask* masks) {
    WideLines lines[2];
    bool kept_last = false;
    for (int i = 0; i < strip_.faces; ++i) {
      const int64_t face = strip_.first_face + i;
      WideLines* const span = tiles.chunk + i * wide_chunks;
      WideLines& before = lines[(i + 1) % 2];
      WideLines& after = lines[i % 2];
      ahead_.advance(prefetch_quarter<Sample>);
      const bool kept = prune_bands(span, first_ky, threshold_);
      if (kept) {
        for_each_square(span, first_ky, before, after,
                        [](float* columns, float* rows) HWY_ATTR { transpose_square(columns, rows); });
        rotate_face<Direction::forward>(before, after, rotations_before(face, extent_.x));
      }
      if (i > 0 && (kept || kept_last)) {
        if (kept != kept_last) before.clear<max_overlap>(kept ? 0 : max_overlap);
        transform_tile<Direction::forward>(before, face - 1, extent_.x);
        masks[i - 1] |= store_patches(before, first_ky, threshold_, stack(row, face - 1), task_.slice);
      }
      kept_last = kept;
    }
  }

  Stack stack(int64_t row, int64_t column) const { return {spectra_, task_.item, row, column}; }

  Triple extent_;
  lapped::SliceTask task_;
  const lapped::Spectra& spectra_;
  float threshold_;
  Strip strip_ = {};
  RowPrefetch ahead_;
  SliceRows<Sample> samples_;
};

template <class Sample>
class InverseSlice {
 public:
  // `part` is the part of the window that lies in the task's rows.
  InverseSlice(const Field& part, double step, lapped::SliceTask task, const lapped::Spectra& spectra)
      : part_(part),
        item_(task.item),
        spectra_(spectra),
        along_z_(Unfolding::of(task.slice, part.grid.extent.z)),
        samples_(part, task, Scaling<Sample>::of(step)) {}

  void run(SliceWorkspace& work) {
    const int64_t end_face = nearest_face(part_.end.x - 1) + 1;
    for (int64_t first = nearest_face(part_.begin.x); first < end_face; first += max_strip_faces) {
      strip_ = {first, int(min<int64_t>(end_face - first, max_strip_faces))};
      const int64_t first_face = nearest_face(part_.begin.y);
      transform(first_face - 1, work.tile_rows[(first_face + 1) % 2]);
      for (int64_t face = first_face, last_face = nearest_face(part_.end.y - 1); face <= last_face; ++face) {
        ahead_ = samples_.around(face == last_face ? first_face : face + 1, face == last_face,
                                 strip_.first_column(), strip_.columns());
        transform(face, work.tile_rows[face % 2]);
        unfold_and_store(face, work.tile_rows[(face + 1) % 2], work.tile_rows[face % 2]);
      }
    }
  }

 private:
  // Takes the spectra of a row of tiles to values that are still folded along y. A row outside the array is
  // zero.
  HWY_NOINLINE void transform(int64_t row, TileRow& tiles) {
    uint64_t nonzero_spans = 0;
    for (int first_ky = 0; first_ky < side; first_ky += wide) nonzero_spans |= along_x(row, tiles, first_ky);
    const int count = strip_.columns() / wide;
    for (int i = 0; i < count; ++i) {
      ahead_.advance(prefetch_quarter<Sample>);
      if (i % wide_chunks == 0) prefetch_spectra(row + 1, strip_.first_face + i / wide_chunks);
      const int64_t x = strip_.first_column() + i * wide;
      const bool wanted = x + wide > part_.begin.x && x < part_.end.x;
      if (wanted && (nonzero_spans >> i / wide_chunks & 1) != 0)
        transform_tile<Direction::inverse>(tiles.chunk[i], row, part_.grid.extent.y);
    }
  }

  // Takes `wide` rows of the spectra back along x. Returns a bit for each span in which they may be other
  // than zero.
  HWY_INLINE uint64_t along_x(int64_t row, TileRow& tiles, int first_ky) {
    WideLines lines[2];
    uint64_t nonzero_spans = 0;
    bool has_before = load_tile(row, strip_.first_face - 1, first_ky, lines[1]);
    for (int i = 0; i < strip_.faces; ++i) {
      const int64_t face = strip_.first_face + i;
      WideLines* const span = tiles.chunk + i * wide_chunks;
      WideLines& before = lines[(i + 1) % 2];
      WideLines& after = lines[i % 2];
      ahead_.advance(prefetch_quarter<Sample>);
      const bool has_after = load_tile(row, face, first_ky, after);
      if (has_before || has_after) {
        if (!has_before) before.clear<max_overlap>(max_overlap);
        if (!has_after) after.clear<max_overlap>();
        rotate_face<Direction::inverse>(before, after, rotations_before(face, part_.grid.extent.x));
        for_each_square(span, first_ky, before, after,
                        [](float* columns, float* rows) HWY_ATTR { transpose_square(rows, columns); });
        nonzero_spans |= uint64_t(1) << i;
      } else {
        for (int chunk = 0; chunk < wide_chunks; ++chunk) span[chunk].clear<wide>(first_ky);
      }
      has_before = has_after;
    }
    return nonzero_spans;
  }

  bool has_tile(int64_t row, int64_t column) const {
    return spectra_.rows.holds(row) && column >= 0 && column < spectra_.columns;
  }

  // Returns false, and does nothing, if these rows of the tile are zero.
  HWY_INLINE bool load_tile(int64_t row, int64_t column, int first_ky, WideLines& lines) const {
    if (!has_tile(row, column) || !load_patches({spectra_, item_, row, column}, along_z_, first_ky, lines))
      return false;
    transform_tile<Direction::inverse>(lines, column, part_.grid.extent.x);
    return true;
  }

  HWY_INLINE void prefetch_spectra(int64_t row, int64_t column) const {
    if (!has_tile(row, column)) return;
    const Stack stack(spectra_, item_, row, column);
    for (const int64_t slice : {along_z_.slice, along_z_.mirror}) {
      for (PatchMask rest = stack.mask(slice); rest != 0; rest &= rest - 1)
        stack.piece(__builtin_ctzll(rest), slice).prefetch();
    }
  }

  HWY_NOINLINE void unfold_and_store(int64_t face, const TileRow& before, const TileRow& after) {
    const int count = strip_.columns();
    for (int k = 0; k < max_overlap; ++k) {
      RowValues rows[2];
      const Rotation rotation = rotations_before(face, part_.grid.extent.y)[k];
      for (int i = 0; i < count / wide; ++i) {
        WideFloats above = before.chunk[i].get(side - 1 - k);
        WideFloats below = after.chunk[i].get(k);
        rotate_pair<Direction::inverse>(above, below, rotation);
        Store(above, wide_floats, rows[0].at + i * wide);
        Store(below, wide_floats, rows[1].at + i * wide);
      }
      for (int i = 0; i < 2; ++i) {
        ahead_.advance((count - side) * sizeof(Sample) / 2);
        samples_.store(side * face + (i == 0 ? -1 - k : k), strip_.first_column(), count, rows[i]);
      }
    }
  }

  const Field& part_;
  uint32_t item_;
  const lapped::Spectra& spectra_;
  Unfolding along_z_;
  Strip strip_ = {};
  RowPrefetch ahead_;
  SliceRows<Sample> samples_;
};

template <class Sample>
uint32_t forward(const Field& field, const Coding& coding, lapped::SliceTask task,
                 const lapped::Spectra& spectra, void* workspace) {
  const auto working = lapped::Working<Sample>::of(coding);
  if (field.grid.rank == 1) return forward_one_axis(field, working, task, spectra);
  return ForwardSlice<Sample>(field, working, task, spectra).run(*static_cast<SliceWorkspace*>(workspace));
}

template <class Sample>
void inverse(const Field& part, double step, lapped::SliceTask task, const lapped::Spectra& spectra,
             void* workspace) {
  if (part.grid.rank == 1) return inverse_one_axis<Sample>(part, step, task, spectra);
  InverseSlice<Sample>(part, step, task, spectra).run(*static_cast<SliceWorkspace*>(workspace));
}

}  // namespace
}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace undula::fast::HWY_NAMESPACE {

uint32_t forward_lapped_slice(const Field& field, const Coding& coding, lapped::SliceTask task,
                              const lapped::Spectra& spectra, void* workspace) {
  return (field.type == SampleType::f32 ? forward<float> : forward<double>)(field, coding, task, spectra,
                                                                            workspace);
}

void inverse_lapped_slice(const Field& window, double step, lapped::SliceTask task,
                          const lapped::Spectra& spectra, void* workspace) {
  const Field part = lapped::window_in(window, {{}, {task.slice / side, task.slice / side + 1}, task.rows});
  (window.type == SampleType::f32 ? inverse<float> : inverse<double>)(part, step, task, spectra, workspace);
}

}  // namespace undula::fast::HWY_NAMESPACE
