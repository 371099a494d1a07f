#include "api/store/record.hpp"

#include <algorithm>
#include <bit>

#include "core/codecs.hpp"
#include "core/failure.hpp"

namespace undula::store {
namespace {

constexpr uint32_t file_version = 1;

// The header as it lies in the file.
struct Fields {
  char magic[8];
  uint32_t version, checksum;
  uint64_t first;
  uint32_t count, stream_checksum;
  uint64_t stream_bytes;
  double peak, step;
  uint8_t type, axes, codec, transform, rank, quality;
  uint16_t group;
  double value;
  uint64_t budget, planned_count;
  uint64_t extent[max_axes - 1];
};
static_assert(sizeof(Fields) == record_header_bytes);

uint32_t header_checksum(Fields fields) {
  fields.checksum = 0;
  return checksum_terms(&fields, sizeof fields / 4);
}

// Throws if no writer makes such a description.
Description description_in(const Fields& fields) {
  const auto type = SampleType(fields.type);
  require((type == SampleType::f32 || type == SampleType::f64) && fields.axes < max_axes &&
              fields.group > 0 && find_codec(Codec(fields.codec)) != nullptr &&
              fields.transform <= 1 + int(Transform::lapped) && fields.quality > 0 &&
              fields.quality <= 1 + int(Quality::ratio),
          "a field is out of range");
  Shape shape = {fields.axes};
  std::copy_n(fields.extent, fields.axes, shape.extent);
  Request request = {
      .coding = {}, .budget = fields.budget, .count = fields.planned_count, .group = fields.group};
  request.coding.codec = Codec(fields.codec);
  if (fields.transform > 0) request.coding.transform = Transform(fields.transform - 1);
  request.coding.rank = fields.rank;
  request.coding.quality = Quality(fields.quality - 1);
  request.coding.value = fields.value;
  return Description::of(shape, type, request);
}

bool is_plausible(const Entry& entry, const Description& description) {
  constexpr uint64_t far_too_many = uint64_t(1) << 60;
  return entry.first < far_too_many && entry.count <= description.group &&
         entry.stream_bytes < far_too_many && entry.stream_bytes % 4 == 0 &&
         (entry.count == 0) == (entry.stream_bytes == 0) && is_finite(entry.peak) && entry.peak >= 0 &&
         entry.step >= 0;
}

}  // namespace

uint32_t checksum_of(Bytes stream) { return checksum_terms(stream.data(), stream.size() / 4); }

HeaderBytes write_header(const RecordHeader& header) {
  const Description& description = header.description;
  Fields fields = {.magic = {},
                   .version = file_version,
                   .checksum = 0,
                   .first = header.entry.first,
                   .count = header.entry.count,
                   .stream_checksum = header.stream_checksum,
                   .stream_bytes = header.entry.stream_bytes,
                   .peak = header.entry.peak,
                   .step = header.entry.step,
                   .type = uint8_t(description.type),
                   .axes = uint8_t(description.shape.axes),
                   .codec = uint8_t(description.codec),
                   .transform = uint8_t(description.transform ? 1 + int(*description.transform) : 0),
                   .rank = uint8_t(description.rank),
                   .quality = uint8_t(1 + int(description.quality)),
                   .group = uint16_t(description.group),
                   .value = description.value,
                   .budget = description.budget,
                   .planned_count = description.count,
                   .extent = {}};
  std::ranges::copy(record_magic, fields.magic);
  std::copy_n(description.shape.extent, description.shape.axes, fields.extent);
  fields.checksum = header_checksum(fields);
  return std::bit_cast<HeaderBytes>(fields);
}

std::optional<RecordHeader> read_header(const HeaderBytes& bytes) {
  const auto fields = std::bit_cast<Fields>(bytes);
  if (!std::ranges::equal(fields.magic, record_magic) || fields.checksum != header_checksum(fields))
    return {};
  if (fields.version > file_version) {
    throw Failure(Fault::unsupported,
                  "the store was written by a later Undula: this release does not know its version " +
                      std::to_string(fields.version));
  }
  try {
    const RecordHeader header = {description_in(fields),
                                 {fields.first, fields.count, fields.stream_bytes, fields.peak, fields.step},
                                 fields.stream_checksum};
    if (is_plausible(header.entry, header.description)) return header;
    return {};
  } catch (const Failure&) {
    return {};
  }
}

bool same_description(const Description& a, const Description& b) {
  return write_header({a, {}, 0}) == write_header({b, {}, 0});
}

}  // namespace undula::store
