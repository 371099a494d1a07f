#include "api/outline.hpp"

#include <algorithm>
#include <memory>

#include "api/interpolation.hpp"
#include "api/mask.hpp"
#include "api/restoration.hpp"
#include "core/ans/format.hpp"

namespace undula::api {
namespace {

using ans::sample_bits;

// Interpolation holds three copies of a piece.
constexpr uint64_t max_piece_bytes = uint64_t(32) << 20;

// What one pass over the samples finds.
template <class Sample>
struct Outline {
  uint64_t live = 0;
  double sum = 0;  // of the live samples
  Window box;      // around them
  // The missing value that the mask holds. Boyer and Moore's vote gives the one that most gaps have.
  Sample value = 0;
  uint64_t votes = 0;

  explicit Outline(const View& samples) {
    std::ranges::fill(box.begin, UINT64_MAX);
    for_each_row<Sample>(samples, [&](const Row<Sample>& row) { add(row, samples.axes - 1); });
  }

  void add(const Row<Sample>& row, int last_axis) {
    uint64_t first = row.length;
    uint64_t end = 0;
    for (uint64_t i = 0; i < row.length; ++i) {
      const Sample sample = row[i];
      if (is_finite(sample)) {
        first = min(first, i);
        end = i + 1;
        sum += sample;
        ++live;
      } else {
        if (votes == 0) value = sample;
        votes = sample_bits(sample) == sample_bits(value) ? votes + 1 : votes - 1;
      }
    }
    for (int axis = 0; end > 0 && axis <= last_axis; ++axis) {
      box.begin[axis] = min(box.begin[axis], row.position[axis] + (axis == last_axis ? first : 0));
      box.end[axis] = max(box.end[axis], row.position[axis] + (axis == last_axis ? end : 1));
    }
  }

  // A codec handles a box of live samples well, and a few gaps within it too.
  bool is_costly(int axes) const { return live > 0 && 100 * live < 99 * sample_count(shape_of(box, axes)); }
  Sample mean() const { return is_finite(sum) ? Sample(sum / double(live)) : 0; }
};

template <class Sample>
std::vector<std::byte> mask_of(const Shape& shape, const View& samples, Sample value) {
  MaskCoder coder(shape, {});
  Edges edges;
  uint64_t column = 0;
  for_each_row<Sample>(samples, [&](const Row<Sample>& row) {
    for (uint64_t i = 0; i < row.length; ++i, ++column) {
      if ((sample_bits(row[i]) == sample_bits(value)) == (edges.size() % 2 == 0)) edges.push_back(column);
    }
    if (column < coder.row_length()) return;
    coder.code_row(edges);
    edges.clear();
    column = 0;
  });
  return coder.finish();
}

// Interpolates the gaps of a packed array in place, piece by piece.
template <class Sample>
struct Filler {
  Shape shape;
  SampleType type;
  View array;
  const Outline<Sample>& outline;
  Options options;
  double rms;

  // Halves the longest side at a face between blocks, until the pieces are small enough.
  void fill(const Window& window) const {
    const Shape sides = shape_of(window, shape.axes);
    if (sample_count(sides) * sizeof(Sample) <= max_piece_bytes) return fill_piece(window);
    const auto axis = std::max_element(sides.extent, sides.extent + shape.axes) - sides.extent;
    const uint64_t half = sides.extent[axis] / 2;
    Window first = window;
    Window second = window;
    first.end[axis] = second.begin[axis] = window.begin[axis] + (half < side ? half : half / side * side);
    fill(first);
    fill(second);
  }

  void fill_piece(const Window& window) const {
    const Strides strides = packed_strides(shape);
    const auto* first = static_cast<const Sample*>(array.data);
    for (int axis = 0; axis < shape.axes; ++axis) first += int64_t(window.begin[axis]) * strides[axis];
    const View view = {shape.axes, window, first, strides.data(), array.pause};
    std::vector<Sample> piece(sample_count(shape_of(window, shape.axes)));
    pack(view, piece.data());
    const auto is_gap = [&](Sample sample) { return sample_bits(sample) == sample_bits(outline.value); };
    if (std::ranges::none_of(piece, is_gap)) return;
    if (std::ranges::any_of(piece, [](Sample sample) { return is_finite(sample); })) {
      interpolate(shape_of(window, shape.axes), type, piece.data(), options, rms, {}, array.pause);
    } else {
      std::ranges::fill(piece, outline.mean());
    }
    const Sample* filled = piece.data();
    for_each_row<Sample>(view, [&](const Row<Sample>& row) {
      for (uint64_t i = 0; i < row.length; ++i, ++filled) {
        if (is_gap(row[i])) row.set(i, *filled);
      }
    });
  }

  // Unlike `copy_array`, this pauses, so that a mapped file can be released on the way.
  static void pack(const View& view, Sample* to) {
    for_each_row<Sample>(view, [&](const Row<Sample>& row) {
      for (uint64_t i = 0; i < row.length; ++i) *to++ = row[i];
    });
  }
};

// The gaps should suit the transform that will code them.
Options for_interpolation(Options options, const Grid& grid) {
  if (!options.transform) options.transform = may_lap_by_default(grid) ? Transform::lapped : Transform::dct;
  if (options.transform == Transform::best) options.transform = Transform::dct;
  return options;
}

template <class Sample>
uint64_t encode_as(cpu::Pipeline& pipeline, const OutlineRequest& request, const cpu::Destination& to) {
  const cpu::Source& source = request.source;
  const Shape& shape = source.shape;
  const Field& field = source.field;
  const Outline<Sample> outline(request.samples);
  if (!outline.is_costly(shape.axes)) return pipeline.encode(source, request.settings, to);
  const std::vector<std::byte> mask = mask_of(shape, request.samples, outline.value);
  if (mask.size() + source.metadata.size() > INT32_MAX) return pipeline.encode(source, request.settings, to);

  // Without a destination an encoder only counts. Under a ratio, any stream that fits will do.
  const uint64_t to_beat = request.settings.quality == Quality::ratio
                               ? request.max_stream_bytes + 1
                               : pipeline.encode(source, request.settings, {});
  const std::vector<std::byte> restoration = with_mask(source.restoration, outline.value, Bytes(mask));
  cpu::Source filled = source;
  filled.restoration = restoration;
  filled.signal = pipeline.measure_energy(field, source.progress);

  const auto on_heap = std::make_unique_for_overwrite<Sample[]>(request.room ? 0 : sample_count(shape));
  auto* const room = request.room ? static_cast<Sample*>(request.room) : on_heap.get();
  if (room != request.samples.data) Filler<Sample>::pack(request.samples, room);
  const View array = {shape.axes, whole(shape), room, nullptr, request.samples.pause};
  const Options options = for_interpolation(request.options, field.grid);
  Filler<Sample>{shape, field.type, array, outline, options, root_mean_square(*filled.signal)}.fill(
      array.window);
  filled.field = make_field(shape, field.grid.blocking(), field.type, room, nullptr, array.window);

  Settings settings = request.settings;
  if (!request.options.transform && options.transform == Transform::lapped)
    settings.lapping = Lapping::if_smaller;
  if (const uint64_t bytes = pipeline.encode(filled, settings, to); bytes < to_beat) return bytes;
  apply_mask(Bytes(mask), outline.value, shape, array);
  return pipeline.encode(source, request.settings, to);
}

}  // namespace

uint64_t encode_with_outline(cpu::Pipeline& pipeline, const OutlineRequest& request,
                             const cpu::Destination& to) {
  const bool is_single = request.source.field.type == SampleType::f32;
  return (is_single ? encode_as<float> : encode_as<double>)(pipeline, request, to);
}

}  // namespace undula::api
