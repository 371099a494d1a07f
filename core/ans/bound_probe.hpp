// Fits a pointwise bound to the spacing of the samples, where it is only a few spacings wide.
//
// A decoded sample is a whole number of spacings off. So a bound allows an odd number of values: 1, 3, 5 and
// so on. A correction whose unit is wider than that many spacings can step over all of them, and the sample
// is then stored verbatim. The bound whose unit is exactly that wide allows the same values, and always
// reaches one. The encoder looks at a few samples, and takes the least such bound that they call for.
#pragma once

#include "core/ans/format.hpp"

namespace undula::ans {

constexpr uint32_t bound_probes = 64;

// Where a probe lies, in samples from `Field::data`. The probes are spread evenly over the blocks, and a
// multiplicative hash gives their places in those.
UNDULA_SHARED int64_t probe_offset(const Field& field, uint32_t probe) {
  const Place place = place_of(field.grid, uint32_t(uint64_t(field.grid.blocks) * probe / bound_probes));
  const uint32_t hash = (probe + 1) * 0x9E3779B1U;
  const auto pick = [&](int byte, int count) { return int(hash >> 8 * byte & 0xFF) * count / 256; };
  const Slice slice = slice_of(field.grid, place, pick(3, slice_count(field.grid, place)));
  const int x = pick(2, slice.columns);
  const Column column = column_of(field, item_start(field, place.item), slice, x);
  return column.offset + pick(1, slice.column_length(x)) * column.stride;
}

// Returns the bound that one probe calls for, which is at most `bound`.
template <class Sample>
UNDULA_SHARED double bound_at_probe(const Field& field, uint32_t probe, double bound) {
  if (field.grid.blocks == 0) return bound;
  Sample sample;  // the caller's may lie at any alignment
  __builtin_memcpy(&sample,
                   static_cast<const char*>(field.data) + probe_offset(field, probe) * int64_t(sizeof sample),
                   sizeof sample);
  const double octave = bits_as<double>(sample_bits(double(sample)) & uint64_t(0x7FF) << 52);
  const double spacing = octave * (sizeof(Sample) == 4 ? 0x1p-23 : 0x1p-52);
  // The encoder's check is strict, so a bound of n spacings allows 2 n - 1 values. From 7 values on, the unit
  // is never the wider.
  for (int spacings = 1; spacings <= 3; ++spacings) {
    if (bound <= spacings * spacing) return min(bound, (2 * spacings - 1) * spacing / unit_in_bounds);
  }
  return bound;
}

UNDULA_SHARED double bound_at_probe(const Field& field, uint32_t probe, double bound) {
  return field.type == SampleType::f32 ? bound_at_probe<float>(field, probe, bound)
                                       : bound_at_probe<double>(field, probe, bound);
}

}  // namespace undula::ans
