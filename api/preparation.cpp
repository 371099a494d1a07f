#include "api/preparation.hpp"

#include <algorithm>
#include <bitset>
#include <cfloat>

#include "core/ans/format.hpp"
#include "core/failure.hpp"

namespace undula::api {
namespace {

using ans::sample_bits;

// The markers of LAS logs, ESRI and GDAL rasters, CMIP, GrADS, Ferret, Surfer and netCDF's default fill.
constexpr double conventional_markers[] = {
    -999,  -999.25, -999.9, -999.99,  -9999, -32767, -32768, -99999,     -999999,    -9.99e8, 1e20,
    -1e20, 1e30,    -1e30,  -9.99e33, -1e34, 1e35,   1e36,   9.96921e36, 1.70141e38, FLT_MAX, -FLT_MAX};

// One pass over the samples, which finds the markers that they hold or come near.
template <class Sample>
class Census {
 public:
  Census(std::vector<double> candidates, double bound)
      : candidates_(std::move(candidates)),
        bound_(bound),
        ordinary_below_(candidates_.empty() ? HUGE_VAL : abs(candidates_.front()) - bound) {}

  void add(const Row<Sample>& row) {
    Sample low = low_;
    Sample high = high_;
    for (uint64_t i = 0; i < row.length; ++i) {
      const Sample sample = row[i];
      if (!(abs(sample) < ordinary_below_) && is_missing(sample)) continue;
      low = min(low, sample);
      high = max(high, sample);
    }
    low_ = low;
    high_ = high;
  }

  // A marker that is absent matters too, if a live sample could decode to it.
  std::vector<Sample> markers() const {
    const double reach = double(high_) - low_ + bound_;
    std::vector<Sample> markers;
    for (size_t i = 0; i < candidates_.size(); ++i) {
      if (present_[i] || (candidates_[i] >= low_ - reach && candidates_[i] <= high_ + reach))
        markers.push_back(Sample(candidates_[i]));
    }
    return markers;
  }

  uint8_t unused_family() const {
    for (size_t family = 0; family < used_families_.size(); ++family) {
      if (!used_families_[family]) return uint8_t(family);
    }
    throw Failure(Fault::unsupported, "the array has too many kinds of NaN to tell its markers from them");
  }

  bool has_markers() const { return present_.any(); }
  bool mixes_missing_values() const { return present_.count() + (has_non_finite_ ? 1 : 0) > 1; }
  // The most that the decoder may move a sample off a marker.
  double largest_nudge() const { return largest_nudge_; }

 private:
  bool is_missing(Sample sample) {
    if (!is_finite(sample)) {
      const auto low_bits = bits_as<BitsOf<Sample>>(sample) - stand_in_bits<Sample>;
      if (low_bits >> 8 < used_families_.size()) used_families_[low_bits >> 8] = true;
      has_non_finite_ = true;
      return true;
    }
    double nudge = 0;
    for (size_t i = 0; i < candidates_.size() && abs(candidates_[i]) <= abs(sample) + bound_; ++i) {
      const double marker = candidates_[i];
      if (sample == marker) {
        present_[i] = true;
        return true;
      }
      if (abs(sample - marker) <= bound_) nudge = abs(marker - beside(Sample(marker)));
    }
    largest_nudge_ = max(largest_nudge_, nudge);
    return false;
  }

  std::vector<double> candidates_;
  double bound_, ordinary_below_, largest_nudge_ = 0;
  Sample low_ = 0, high_ = 0;  // of the live samples, and of zero, toward which a codec moves them
  std::bitset<max_markers> present_;
  std::bitset<256> used_families_;
  bool has_non_finite_ = false;
};

// The mask of a block holds one value, and any other missing sample costs more than its own bytes. So a
// chunk's padding is noted apart, and coded as the first of the other missing values.
template <class Sample>
std::optional<Sample> set_padding_apart(const View& samples, Restoration<Sample>& restoration) {
  const auto is_missing = [&](Sample sample) { return !is_finite(sample) || restoration.find(sample); };
  typename Restoration<Sample>::Padding padding = {0, {samples.axes}};
  for_each_row<Sample>(samples, [&](const Row<Sample>& row) { padding.value = row[row.length - 1]; });
  if (!is_missing(padding.value)) return {};
  std::optional<Sample> other;
  for_each_row<Sample>(samples, [&](const Row<Sample>& row) {
    uint64_t length = row.length;
    while (length > 0 && sample_bits(row[length - 1]) == sample_bits(padding.value)) --length;
    for (int axis = 0; length > 0 && axis < samples.axes; ++axis) {
      uint64_t& start = padding.start.extent[axis];
      start = max(start, row.position[axis] + (axis + 1 < samples.axes ? 1 : length));
    }
    for (uint64_t i = 0; i < length && !other; ++i) {
      if (is_missing(row[i]) && sample_bits(row[i]) != sample_bits(padding.value)) other = row[i];
    }
  });
  if (same_shape(padding.start, shape_of(samples.window, samples.axes))) return {};
  restoration.padding = padding;
  return other;
}

template <class Sample>
Sample for_codec(const Restoration<Sample>& restoration, Sample sample) {
  if (!is_finite(sample)) return sample;
  if (const auto marker = restoration.find(sample)) return restoration.stand_in(*marker);
  if (restoration.spacing == 0) return sample;
  const Sample rounded = on_lattice(sample, restoration.spacing);
  // A tie goes away from a marker, since the decoder's nudge could take it past the bound.
  const bool is_tie = 2 * abs(double(sample) - rounded) == restoration.spacing;
  return is_tie && restoration.find(rounded) ? sample + (sample - rounded) : rounded;
}

template <class Sample>
void copy_for_codec(const View& samples, const Restoration<Sample>& restoration, Sample for_padding,
                    Sample* to) {
  for_each_row<Sample>(samples, [&](const Row<Sample>& row) {
    const uint64_t coded = restoration.padding ? restoration.padding->samples_before(row) : row.length;
    for (uint64_t i = 0; i < row.length; ++i)
      *to++ = for_codec(restoration, i < coded ? row[i] : for_padding);
  });
}

// The largest power of two to which rounding stays within the bound. No float32 rounds to infinity on it.
double lattice_spacing(double bound) { return std::ldexp(2.0, min(std::ilogb(bound), 99)); }

template <class Sample>
Prepared prepare_as(const View& samples, SampleType type, const Options& options, void* room) {
  const double bound = options.quality == Quality::max_error ? options.value : 0;
  Census<Sample> census(markers_of(options, type), bound);
  for_each_row<Sample>(samples, [&](const Row<Sample>& row) { census.add(row); });

  Restoration<Sample> restoration;
  restoration.markers = census.markers();
  if (!restoration.markers.empty()) restoration.family = census.unused_family();
  Prepared prepared;
  prepared.quality_value = max(options.value - (bound > 0 ? 2 * census.largest_nudge() : 0), 0.0);
  if (options.idempotent) {
    restoration.spacing = lattice_spacing(bound);
    // Whatever is less than half a spacing off rounds back to its point.
    prepared.quality_value = restoration.spacing * (0.5 - 0x1p-12);
  }
  const auto for_padding =
      census.mixes_missing_values() ? set_padding_apart(samples, restoration) : std::nullopt;
  prepared.restoration = restoration.record();
  if (!census.has_markers() && !options.idempotent) return prepared;

  if (room == nullptr) {
    const uint64_t bytes = sample_count(shape_of(samples.window, samples.axes)) * sizeof(Sample);
    prepared.storage = std::make_unique_for_overwrite<std::byte[]>(bytes);
    room = prepared.storage.get();
  }
  copy_for_codec(samples, restoration, for_padding.value_or(0), static_cast<Sample*>(room));
  prepared.samples = room;
  return prepared;
}

}  // namespace

bool needs_preparation(const Options& options) {
  const bool is_lossless = options.quality == Quality::max_error && options.value == 0;
  return !is_lossless && (options.is_chunk || options.idempotent || !options.missing.empty());
}

std::vector<double> markers_of(const Options& options, SampleType type) {
  std::vector<double> markers;
  for (const double marker : options.missing) {
    if (!is_finite(marker)) continue;
    markers.push_back(type == SampleType::f32 ? float(marker) : marker);
    require(is_finite(markers.back()), "the marker of missing samples is past the range of float32");
  }
  if (options.is_chunk) {
    // The markers of a float64 array have often been through float32.
    for (const double marker : conventional_markers)
      markers.insert(markers.end(), {float(marker), type == SampleType::f32 ? float(marker) : marker});
  }
  std::ranges::stable_sort(markers, {}, [](double marker) { return std::pair(abs(marker), marker); });
  markers.erase(std::unique(markers.begin(), markers.end()), markers.end());
  require(markers.size() <= max_markers, "there are too many markers of missing samples");
  return markers;
}

Prepared prepare(const View& samples, SampleType type, const Options& options, void* room) {
  return (type == SampleType::f32 ? prepare_as<float> : prepare_as<double>)(samples, type, options, room);
}

}  // namespace undula::api
