// What a decoder does to the samples after the codec, if the stream asks for it: it returns the markers of
// missing samples, and rounds to a lattice. api/preparation.hpp is the encoder's side, and docs/format.md
// defines the record.
#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "api/rows.hpp"
#include "core/header.hpp"

namespace undula::api {

constexpr size_t max_markers = 64;
// A mask comes on top, but only where it shortens the stream.
constexpr size_t max_restoration_bytes = 4 + 8 * (max_markers + 2 + max_axes);

template <class Sample>
using BitsOf = std::conditional_t<sizeof(Sample) == 4, uint32_t, uint64_t>;

// The codec sees marker i as a NaN whose last byte is i. The byte before it is a family that no NaN of the
// array has.
template <class Sample>
constexpr auto stand_in_bits = BitsOf<Sample>(sizeof(Sample) == 4 ? 0x7FD50000 : 0x7FFD555555550000);

// What a live sample becomes if it would decode to the marker.
template <class Sample>
Sample beside(Sample marker) {
  return marker == 0 ? std::numeric_limits<Sample>::min() : std::nextafter(marker, Sample(0));
}

// The nearest multiple of `spacing`, which is a power of two. Zero has no sign here.
template <class Sample>
Sample on_lattice(Sample sample, double spacing) {
  const double steps = double(sample) / spacing;
  return abs(steps) < 0x1p52 ? Sample(std::rint(steps) * spacing + 0.0) : sample;
}

template <class Sample>
struct Restoration {
  // HDF5 and Zarr fill up a chunk at the edge of an array with one value. It lies at and past `start` along
  // any axis.
  struct Padding {
    Sample value;
    Shape start;

    // The number of samples at the beginning of the row that are not padding.
    uint64_t samples_before(const Row<Sample>& row) const;
  };

  std::vector<Sample> markers;  // in the order of their magnitudes
  uint8_t family = 0;
  double spacing = 0;  // of the lattice, or 0
  std::optional<Padding> padding;
  Bytes mask = {};  // see api/mask.hpp; only `with_mask` writes it
  Sample masked_value = 0;

  // Throws for a record that no encoder writes.
  static Restoration of(const Header& header);
  // It is empty if there is nothing to do.
  std::vector<std::byte> record() const;

  Sample stand_in(size_t marker) const {
    return bits_as<Sample>(BitsOf<Sample>(stand_in_bits<Sample> | uint32_t(family) << 8 | marker));
  }

  std::optional<size_t> find(Sample sample) const {
    for (size_t i = 0; i < markers.size() && abs(markers[i]) <= abs(sample); ++i) {
      if (markers[i] == sample) return i;
    }
    return {};
  }
};

// Adds a mask to a record, which may be empty.
template <class Sample>
std::vector<std::byte> with_mask(Bytes record, Sample value, Bytes mask);

// Gives `value` to the masked samples in a window of an array of this shape.
template <class Sample>
void apply_mask(Bytes mask, Sample value, const Shape& shape, const View& samples);

// `decoded` holds what the codec gave.
void restore(const Header& header, const View& decoded);

// The markers that the stream returns.
std::vector<double> stored_markers(const Header& header);

}  // namespace undula::api
