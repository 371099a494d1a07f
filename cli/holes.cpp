// The holes are interpolated by projection onto convex sets (Abma and Kabir, Geophysics 71, 2006), with the
// codec as the projection: a tile is coded and decoded at a falling step, and each time its holes take what
// was decoded. A coarse step keeps only the strongest coefficients, which the real traces determine. So the
// holes come to hold what those coefficients predict, and add few of their own.
#include "cli/holes.hpp"

#include <algorithm>
#include <cmath>

#include "api/plan.hpp"

namespace undula::cli {
namespace {

// Multiples of a block's side, so that a tile has the blocks of the whole volume.
constexpr uint64_t tile_sides[3] = {128, 128, 512};
// The first step, in units of the largest sample, leaves only the strongest coefficients.
constexpr double first_step = 32;
// Each step is this share of the one before. A slower fall gives shorter streams, and takes longer.
constexpr double fall = 0.75;
// A hole overshoots what was decoded by this share of its last change, which speeds up the convergence.
constexpr double momentum = 0.5;

// About the step that the quality leads to. It is computed without the C library, whose last bits vary.
double final_step(const api::Options& options, double rms) {
  if (options.quality == Quality::step || options.quality == Quality::max_error) return options.value;
  if (options.quality == Quality::scale) return options.value * rms;
  const double db = options.quality == Quality::snr ? min(options.value, 300.0) : 60;
  return std::ldexp(rms, 2 - int(db / 6));
}

template <class Sample>
class Tile {
 public:
  Tile(io::Array& array, const Window& window)
      : array_(array), window_(window), shape_(shape_of(window, 3)) {}

  void fill(api::Options options, double last_step) {
    bool has_holes = false;
    for_each_row(
        [&](Sample* /*row*/, uint64_t /*offset*/, bool is_hole) { has_holes = has_holes || is_hole; });
    if (!has_holes) return;
    const double largest = gather();
    std::vector<Sample> decoded(samples_.size());
    std::vector<Sample> before(samples_.size());
    last_step = max(last_step, largest * 0x1p-20);
    for (options.value = min(largest * first_step, 0x1p1000); options.value > max(last_step, 0x1p-1000);
         options.value *= fall) {
      decoded.swap(before);
      api::Plan plan(shape_, array_.type, options);
      plan.decode(plan.encode({.data = samples_.data()}), {.data = decoded.data()});
      for_each_row([&](Sample* /*row*/, uint64_t offset, bool is_hole) {
        for (uint64_t i = offset; is_hole && i < offset + length(); ++i)
          samples_[i] = decoded[i] + Sample(momentum) * (decoded[i] - before[i]);
      });
    }
    for_each_row([&](Sample* row, uint64_t offset, bool is_hole) {
      if (is_hole) std::copy_n(&decoded[offset], length(), row);
    });
  }

 private:
  uint64_t length() const { return shape_.extent[2]; }

  // Calls `visit` with each row's place in the array, its offset in the tile, and whether it is a hole.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    auto* volume = reinterpret_cast<Sample*>(array_.storage.writable());
    uint64_t offset = 0;
    for (uint64_t line = window_.begin[0]; line < window_.end[0]; ++line) {
      for (uint64_t point = window_.begin[1]; point < window_.end[1]; ++point, offset += length()) {
        const uint64_t row = line * array_.shape.extent[1] + point;
        visit(volume + row * array_.shape.extent[2] + window_.begin[2], offset, array_.holes[row]);
      }
    }
  }

  // Copies the real traces, and returns their largest magnitude.
  double gather() {
    samples_.assign(sample_count(shape_), 0);
    Sample largest = 0;
    for_each_row([&](Sample* row, uint64_t offset, bool is_hole) {
      if (is_hole) return;
      std::copy_n(row, length(), &samples_[offset]);
      for (uint64_t i = 0; i < length(); ++i) {
        const bool is_larger = is_finite(row[i]) && abs(row[i]) > largest;
        if (is_larger && std::ranges::count(array_.markers, row[i]) == 0) largest = abs(row[i]);
      }
    });
    return largest;
  }

  io::Array& array_;
  Window window_;
  Shape shape_;
  std::vector<Sample> samples_;
};

}  // namespace

void fill_holes(io::Array& array, const api::Options& options, double rms, Meter& meter) {
  api::Options projection = options;
  projection.codec = Codec::ans;
  projection.quality = Quality::step;
  // The holes should suit the transform that will code them, which for these two qualities is the DCT.
  const bool is_direct = options.quality == Quality::step || options.quality == Quality::scale;
  if (options.transform.value_or(Transform::best) == Transform::best)
    projection.transform = is_direct ? Transform::dct : Transform::lapped;
  const double last_step = final_step(options, rms);
  const io::Report report = meter.report("filling holes");
  uint64_t counts[3];
  for (int axis = 0; axis < 3; ++axis) counts[axis] = divide_up(array.shape.extent[axis], tile_sides[axis]);
  const uint64_t tiles = counts[0] * counts[1] * counts[2];
  for (uint64_t tile = 0; tile < tiles; ++tile) {
    const uint64_t position[3] = {tile / counts[2] / counts[1], tile / counts[2] % counts[1],
                                  tile % counts[2]};
    Window window;
    for (int axis = 0; axis < 3; ++axis) {
      window.begin[axis] = position[axis] * tile_sides[axis];
      window.end[axis] = min(window.begin[axis] + tile_sides[axis], array.shape.extent[axis]);
    }
    if (array.type == SampleType::f32) {
      Tile<float>(array, window).fill(projection, last_step);
    } else {
      Tile<double>(array, window).fill(projection, last_step);
    }
    array.storage.release();
    report(double(tile + 1) / double(tiles));
  }
}

}  // namespace undula::cli
