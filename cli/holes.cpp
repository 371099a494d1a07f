#include "cli/holes.hpp"

#include <algorithm>
#include <limits>

#include "api/interpolation.hpp"

namespace undula::cli {
namespace {

// A survey is interpolated in pieces. Their sides are multiples of a block's, so they have the blocks of the
// volume.
constexpr uint64_t piece_sides[3] = {128, 128, 512};

// In a small survey the blocks at a hole are a large part of the stream, and many more rounds take little
// time.
api::Schedule schedule_for(const Shape& survey) {
  return sample_count(survey) <= uint64_t(1) << 18 ? api::Schedule{.first_step = 32, .fall = 0.95}
                                                   : api::Schedule{};
}

template <class Sample>
void fill_piece(io::Array& array, const Window& window, api::Options options, double rms) {
  const Shape shape = shape_of(window, 3);
  const uint64_t length = shape.extent[2];
  std::vector<uint64_t> rows;
  for (uint64_t line = window.begin[0]; line < window.end[0]; ++line) {
    for (uint64_t point = window.begin[1]; point < window.end[1]; ++point)
      rows.push_back(line * array.shape.extent[1] + point);
  }
  if (std::ranges::none_of(rows, [&](uint64_t row) { return array.holes[row]; })) return;

  auto* const volume = reinterpret_cast<Sample*>(array.storage.writable());
  const auto in_volume = [&](size_t i) { return volume + rows[i] * array.shape.extent[2] + window.begin[2]; };
  std::vector<Sample> piece(sample_count(shape));
  const auto interpolate_for = [&](Transform transform) {
    for (size_t i = 0; i < rows.size(); ++i) std::copy_n(in_volume(i), length, &piece[i * length]);
    for (const double marker : array.markers)
      std::ranges::replace(piece, Sample(marker), std::numeric_limits<Sample>::quiet_NaN());
    options.transform = transform;
    api::interpolate(shape, array.type, piece.data(), options, rms, schedule_for(array.shape));
  };
  // The holes must suit the transform that will code them. Where the encoder chooses that, it is most often
  // the lapped one, but only the filled piece can tell.
  if (options.transform || options.quality == Quality::step || options.quality == Quality::scale) {
    interpolate_for(options.transform.value_or(Transform::dct));
  } else {
    interpolate_for(Transform::lapped);
    if (!api::prefers_lapped(shape, array.type, piece.data(), options, rms)) interpolate_for(Transform::best);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (array.holes[rows[i]]) std::copy_n(&piece[i * length], length, in_volume(i));
  }
}

}  // namespace

void fill_holes(io::Array& array, const api::Options& options, double rms, Meter& meter) {
  const io::Report report = meter.report("filling holes");
  uint64_t counts[3];
  for (int axis = 0; axis < 3; ++axis) counts[axis] = divide_up(array.shape.extent[axis], piece_sides[axis]);
  const uint64_t pieces = counts[0] * counts[1] * counts[2];
  for (uint64_t piece = 0; piece < pieces; ++piece) {
    const uint64_t position[3] = {piece / counts[2] / counts[1], piece / counts[2] % counts[1],
                                  piece % counts[2]};
    Window window;
    for (int axis = 0; axis < 3; ++axis) {
      window.begin[axis] = position[axis] * piece_sides[axis];
      window.end[axis] = min(window.begin[axis] + piece_sides[axis], array.shape.extent[axis]);
    }
    (array.type == SampleType::f32 ? fill_piece<float> : fill_piece<double>)(array, window, options, rms);
    array.storage.release();
    report(double(piece + 1) / double(pieces));
  }
}

}  // namespace undula::cli
