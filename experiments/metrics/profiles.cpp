#include "experiments/metrics/profiles.hpp"

#include <Eigen/Core>
#include <numbers>
#include <unsupported/Eigen/FFT>

namespace undula::experiments {
namespace {

using Line = Eigen::ArrayXd;

// This reads an array as lines along its last axis that is longer than 1. Samples that are not finite read as
// zero.
struct Lines {
  const float* samples;
  Eigen::Index length = 1, count;

  explicit Lines(const Array& array) : samples(static_cast<const float*>(array.data)) {
    for (int axis = 0; axis < array.shape.axes; ++axis) {
      if (array.shape.extent[axis] > 1) length = Eigen::Index(array.shape.extent[axis]);
    }
    count = Eigen::Index(array.count()) / length;
  }

  Line at(Eigen::Index line) const {
    const Eigen::Map<const Eigen::ArrayXf> values(samples + line * length, length);
    return values.unaryExpr([](float value) { return is_finite(value) ? double(value) : 0.0; });
  }

  // About `samples_wanted` are visited. The stride is odd, so it meets every position in a block.
  Eigen::Index stride(Eigen::Index samples_wanted) const { return count * length / samples_wanted | 1; }
};

Attachment curve(std::string name, const Line& line) {
  const Eigen::ArrayXf values = line.cast<float>();
  return {std::move(name), {}, {uint64_t(values.size())}, {values.begin(), values.end()}};
}

class Periodogram {
 public:
  explicit Periodogram(Eigen::Index length)
      : window_(Line::LinSpaced(length, 0.5, double(length) - 0.5)), power_(Line::Zero(length / 2 + 1)) {
    window_ = (window_ * (std::numbers::pi / double(length))).sin().square();
  }

  void take(const Line& line) {
    const Eigen::Index length = window_.size();
    for (Eigen::Index start = 0; start + length <= line.size(); start += length, ++segments_) {
      const Line segment = line.segment(start, length) * window_;
      Eigen::ArrayXcd spectrum(length);
      fft_.fwd(spectrum.data(), segment.data(), length);
      power_ += spectrum.head(power_.size()).abs2();
    }
  }

  Line mean() const { return power_ / (segments_ * window_.square().sum()); }

 private:
  Line window_, power_;
  double segments_ = 0;
  Eigen::FFT<double> fft_;
};

}  // namespace

Attachment central_slice(const Array& array) {
  constexpr uint64_t longest = 512;
  std::vector<int> long_axes;
  Window window;
  for (int axis = 0; axis < array.shape.axes; ++axis) {
    if (array.shape.extent[axis] > 1) long_axes.push_back(axis);
  }
  Attachment slice;
  for (int axis = 0; axis < array.shape.axes; ++axis) {
    const bool shown = !long_axes.empty() && (axis == long_axes.front() || axis == long_axes.back());
    const uint64_t length = shown ? min(array.shape.extent[axis], longest) : 1;
    window.begin[axis] = (array.shape.extent[axis] - length) / 2;
    window.end[axis] = window.begin[axis] + length;
    if (shown)
      slice.labels.set(slice.shape.empty() ? "first_row" : "first_column", double(window.begin[axis]));
    if (shown) slice.shape.push_back(length);
  }
  const Array part = window_of(array, window);
  const Array samples = packed(gathered(part, part.shape, SampleType::f32), false);
  slice.values.assign(static_cast<const float*>(samples.data),
                      static_cast<const float*>(samples.data) + samples.count());
  return slice;
}

Attachment error_histogram(const Array& original, const Array& decoded, double rms_error) {
  constexpr Eigen::Index half = 80;
  constexpr double bins_per_rms = 10;
  const Lines before(original), after(decoded);
  Line counts = Line::Zero(2 * half + 1);
  double total = 0;
  for (Eigen::Index line = 0; line < before.count; line += before.stride(1 << 24)) {
    const Line bins =
        ((after.at(line) - before.at(line)) * (rms_error > 0 ? bins_per_rms / rms_error : 0)).round();
    for (const double bin : bins) {
      if (abs(bin) <= half) counts[half + Eigen::Index(bin)] += 1;
    }
    total += double(bins.size());
  }
  Attachment histogram = curve("error_histogram", counts / total);
  histogram.labels.set("bin_width", 1 / bins_per_rms);
  return histogram;
}

std::array<Attachment, 2> spectra(const Array& original, const Array& decoded) {
  const Lines before(original), after(decoded);
  const Eigen::Index length = min<Eigen::Index>(before.length, 512);
  if (length < 2) return {curve("spectrum", {}), curve("error_spectrum", {})};
  Periodogram signal(length), error(length);
  for (Eigen::Index line = 0; line < before.count; line += before.stride(1 << 20)) {
    signal.take(before.at(line));
    error.take(after.at(line) - before.at(line));
  }
  // The curves hold amplitudes, because powers span more than an attachment holds.
  std::array both = {curve("spectrum", signal.mean().sqrt()), curve("error_spectrum", error.mean().sqrt())};
  for (Attachment& attachment : both) attachment.labels.set("line_length", double(length));
  return both;
}

Attachment seam_profile(const Array& original, const Array& decoded) {
  const Lines before(original), after(decoded);
  Line sums = Line::Zero(min<Eigen::Index>(side, before.length)), counts = sums;
  for (Eigen::Index line = 0; line < before.count; line += before.stride(1 << 24)) {
    const Line squares = (after.at(line) - before.at(line)).square();
    for (Eigen::Index x = 0; x < squares.size(); ++x) {
      sums[x % side] += squares[x];
      counts[x % side] += 1;
    }
  }
  return curve("seam_profile", (sums / counts).sqrt());
}

}  // namespace undula::experiments
