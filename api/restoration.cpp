#include "api/restoration.hpp"

#include <algorithm>
#include <utility>

#include "api/mask.hpp"
#include "core/failure.hpp"

namespace undula::api {
namespace {

// The record opens with these four bytes.
struct Opening {
  uint8_t words, parts, family, markers;
};

enum Part : uint8_t { lattice_part = 1, padding_part = 2, known_parts = 3 | restoration_mask_part };

[[noreturn]] void refuse_record() { damaged("its record of markers is malformed"); }

template <class Value>
Value take(Bytes& record) {
  if (record.size() < sizeof(Value)) refuse_record();
  Value value;
  std::memcpy(&value, record.data(), sizeof value);
  record = record.subspan(sizeof value);
  return value;
}

template <class Value>
void append(std::vector<std::byte>& record, const Value& value) {
  for (const std::byte byte : std::as_bytes(std::span(&value, 1))) record.push_back(byte);
}

template <class Sample>
Sample restored(const Restoration<Sample>& restoration, Sample sample) {
  if (!is_finite(sample)) {
    const auto marker = bits_as<BitsOf<Sample>>(sample) - bits_as<BitsOf<Sample>>(restoration.stand_in(0));
    return marker < restoration.markers.size() ? restoration.markers[marker] : sample;
  }
  if (restoration.spacing > 0) sample = on_lattice(sample, restoration.spacing);
  return restoration.find(sample) ? beside(sample) : sample;
}

template <class Sample>
void restore_as(const Header& header, const View& decoded) {
  const auto restoration = Restoration<Sample>::of(header);
  if (!restoration.mask.empty())
    apply_mask(restoration.mask, restoration.masked_value, header.shape, decoded);
  for_each_row<Sample>(decoded, [&](const Row<Sample>& row) {
    const uint64_t coded = restoration.padding ? restoration.padding->samples_before(row) : row.length;
    for (uint64_t i = 0; i < row.length; ++i)
      row.set(i, i < coded ? restored(restoration, row[i]) : restoration.padding->value);
  });
}

}  // namespace

template <class Sample>
uint64_t Restoration<Sample>::Padding::samples_before(const Row<Sample>& row) const {
  for (int axis = 0; axis < start.axes; ++axis) {
    if (row.position[axis] >= start.extent[axis]) return 0;
  }
  const int last = start.axes - 1;
  return last < 0 ? row.length : min(row.length, start.extent[last] - row.position[last]);
}

template <class Sample>
Restoration<Sample> Restoration<Sample>::of(const Header& header) {
  Restoration restoration;
  Bytes record = header.restoration;
  if (record.empty()) return restoration;
  const auto opening = take<Opening>(record);
  if ((opening.parts & ~known_parts) != 0) throw LaterFormat("a part of its record of markers");
  restoration.family = opening.family;
  for (int i = 0; i < opening.markers; ++i) {
    const auto marker = take<Sample>(record);
    if (!is_finite(marker) || (i > 0 && abs(marker) < abs(restoration.markers.back()))) refuse_record();
    restoration.markers.push_back(marker);
  }
  if ((opening.parts & lattice_part) != 0) {
    restoration.spacing = take<double>(record);
    int exponent = 0;
    if (std::frexp(restoration.spacing, &exponent) != 0.5) refuse_record();
  }
  if ((opening.parts & padding_part) != 0) {
    Padding padding = {take<Sample>(record), {header.shape.axes}};
    for (int axis = 0; axis < header.shape.axes; ++axis) padding.start.extent[axis] = take<uint64_t>(record);
    restoration.padding = padding;
  }
  if ((opening.parts & restoration_mask_part) != 0) {
    restoration.masked_value = take<Sample>(record);
    const uint64_t words = take<uint32_t>(record);
    if (words == 0 || 4 * words != record.size() || is_finite(restoration.masked_value)) refuse_record();
    restoration.mask = std::exchange(record, {});
  }
  if (!record.empty()) refuse_record();
  return restoration;
}

template <class Sample>
std::vector<std::byte> Restoration<Sample>::record() const {
  std::vector<std::byte> bytes;
  const auto parts = uint8_t((spacing > 0 ? lattice_part : 0) | (padding ? padding_part : 0));
  if (markers.empty() && parts == 0) return bytes;
  append(bytes, Opening{0, parts, family, uint8_t(markers.size())});
  for (const Sample marker : markers) append(bytes, marker);
  if (spacing > 0) append(bytes, spacing);
  if (padding) {
    append(bytes, padding->value);
    for (int axis = 0; axis < padding->start.axes; ++axis) append(bytes, padding->start.extent[axis]);
  }
  bytes[0] = std::byte(bytes.size() / 4);
  return bytes;
}

template <class Sample>
std::vector<std::byte> with_mask(Bytes record, Sample value, Bytes mask) {
  std::vector<std::byte> bytes(record.begin(), record.end());
  if (bytes.empty()) append(bytes, Opening{});
  append(bytes, value);
  append(bytes, uint32_t(mask.size() / 4));
  bytes[offsetof(Opening, words)] = std::byte(bytes.size() / 4);
  bytes[offsetof(Opening, parts)] |= std::byte(restoration_mask_part);
  bytes.insert(bytes.end(), mask.begin(), mask.end());
  return bytes;
}

template <class Sample>
void apply_mask(Bytes mask, Sample value, const Shape& shape, const View& samples) {
  MaskCoder coder(shape, BitCoder(mask));
  const Strides strides = packed_strides(shape);
  for_each_row<Sample>(samples, [&](const Row<Sample>& row) {
    uint64_t first = 0;
    for (int axis = 0; axis < shape.axes; ++axis) first += row.position[axis] * uint64_t(strides[axis]);
    while (coder.rows_done() <= first / coder.row_length()) coder.code_row();
    const Edges& edges = coder.last_row();
    const uint64_t begin = first % coder.row_length();
    const uint64_t end = begin + row.length;
    // A gap runs from an even edge to the next one.
    const auto passed = size_t(std::ranges::upper_bound(edges, begin) - edges.begin());
    for (size_t edge = passed / 2 * 2; edge < edges.size() && edges[edge] < end; edge += 2) {
      const uint64_t gap_end = edge + 1 < edges.size() ? min(edges[edge + 1], end) : end;
      for (uint64_t i = max(edges[edge], begin); i < gap_end; ++i) row.set(i - begin, value);
    }
  });
}

template struct Restoration<float>;
template struct Restoration<double>;
template std::vector<std::byte> with_mask(Bytes, float, Bytes);
template std::vector<std::byte> with_mask(Bytes, double, Bytes);
template void apply_mask(Bytes, float, const Shape&, const View&);
template void apply_mask(Bytes, double, const Shape&, const View&);

void restore(const Header& header, const View& decoded) {
  (header.type == SampleType::f32 ? restore_as<float> : restore_as<double>)(header, decoded);
}

std::vector<double> stored_markers(const Header& header) {
  if (header.type == SampleType::f64) return Restoration<double>::of(header).markers;
  const std::vector<float> markers = Restoration<float>::of(header).markers;
  return {markers.begin(), markers.end()};
}

}  // namespace undula::api
