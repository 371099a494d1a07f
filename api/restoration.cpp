#include "api/restoration.hpp"

#include <algorithm>

#include "core/failure.hpp"

namespace undula::api {
namespace {

// The record opens with these four bytes.
struct Opening {
  uint8_t words, parts, family, markers;
};

enum Part : uint8_t { lattice_part = 1, padding_part = 2, known_parts = 3 };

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

template struct Restoration<float>;
template struct Restoration<double>;

void restore(const Header& header, const View& decoded) {
  (header.type == SampleType::f32 ? restore_as<float> : restore_as<double>)(header, decoded);
}

std::vector<double> stored_markers(const Header& header) {
  if (header.type == SampleType::f64) return Restoration<double>::of(header).markers;
  const std::vector<float> markers = Restoration<float>::of(header).markers;
  return {markers.begin(), markers.end()};
}

}  // namespace undula::api
