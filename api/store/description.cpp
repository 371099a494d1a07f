#include "api/store/description.hpp"

#include <algorithm>
#include <cmath>

#include "api/store/record.hpp"
#include "core/failure.hpp"
#include "core/lapped/region.hpp"

namespace undula::store {
namespace {

constexpr int max_group = 1024;

// A group fills one layer of blocks, unless its samples would take too much memory while it is gathered.
uint32_t group_for(const Description& description, int wanted) {
  constexpr uint64_t most_bytes = uint64_t(512) << 20;
  constexpr uint64_t least_useful = 8;
  require(wanted >= 0 && wanted <= max_group,
          "group must be from 1 to " + std::to_string(max_group) + ", or 0 for the default");
  require(wanted <= 1 || description.quality != Quality::snr,
          "an SNR holds for each snapshot, so it takes no group");
  if (wanted > 0) return wanted;
  const bool is_flat = without_unit_axes(description.shape).axes < 3 && description.rank == 0;
  if (!is_flat || description.codec != Codec::ans || description.quality == Quality::snr) return 1;
  const uint64_t fitting = min<uint64_t>(most_bytes / description.snapshot_bytes(), side);
  return fitting < least_useful ? 1 : uint32_t(fitting);
}

// The finest scale that a budget uses. It is near the precision of the transform, and keeps the coefficients
// of a point source, which reach the RMS times the root of the number of samples, within 30 bits.
double finest_scale(const Description& description) {
  return max(0x1p-22, 0x1p-30 * std::sqrt(double(sample_count(description.stream_shape(description.group)))));
}

void check_budget(const Description& description) {
  require(description.count > 0, "a budget needs the count of the snapshots that it is for");
  require(description.quality == Quality::scale,
          "a budget chooses the quality itself, and takes only a scale, as the finest that is wanted");
  const uint64_t rest = description.count % description.group;
  const uint64_t streams = description.count / description.group;
  const double least = double(record_header_bytes + (rest > 0 ? description.empty_record_bytes(rest) : 0)) +
                       double(streams) * double(description.empty_record_bytes(description.group));
  if (least <= double(description.budget)) return;
  throw Failure(Fault::argument, "the budget of " + std::to_string(description.budget) +
                                     " bytes is too small: " + std::to_string(description.count) +
                                     " snapshots of zeros take " +
                                     std::to_string(uint64_t(min(least, 1e19))));
}

}  // namespace

Description Description::of(const Shape& shape, SampleType type, const Request& request) {
  const api::Options& coding = request.coding;
  if (!coding.missing.empty() || coding.idempotent)
    throw Failure(Fault::unsupported, "a store takes neither `missing` nor `idempotent`; it keeps NaN");
  require(shape.axes < max_axes, "a snapshot has at most " + std::to_string(max_axes - 1) + " axes");
  require(sample_count(shape) > 0, "a snapshot of the shape " + shape_text(shape) + " has no samples");
  require(request.has_quality || request.budget > 0, "a store needs a quality or a budget");
  require(request.count == 0 || request.budget > 0, "a count serves only a budget");
  if (coding.codec == Codec::cvx) throw Failure(Fault::unsupported, "a store takes every codec but cvx");
  Description description = {.shape = shape,
                             .type = type,
                             .codec = coding.codec.value_or(Codec::ans),
                             .transform = coding.transform,
                             .rank = coding.rank,
                             .quality = request.has_quality ? coding.quality : Quality::scale,
                             .value = coding.value,
                             .group = 1,
                             .budget = request.budget,
                             .count = request.count};
  description.group = group_for(description, request.group);
  if (!request.has_quality) description.value = finest_scale(description);

  // The other qualities choose the transform for each stream.
  const api::Resolved resolved =
      api::resolve(description.stream_shape(description.group), description.options({}));
  const bool has_step = description.quality == Quality::scale || description.quality == Quality::step;
  if (!coding.transform && has_step && description.codec == Codec::ans &&
      !lapped::is_too_wide(make_grid(description.stream_shape(description.group), resolved.blocking))) {
    description.transform = Transform::lapped;
  }
  if (description.budget > 0) check_budget(description);
  return description;
}

Shape Description::stream_shape(uint64_t snapshots) const {
  Shape stream = {shape.axes + 1, {snapshots}};
  std::copy_n(shape.extent, shape.axes, stream.extent + 1);
  return stream;
}

uint64_t Description::empty_record_bytes(uint64_t snapshots) const {
  const Shape stream = stream_shape(snapshots);
  const Grid grid = make_grid(stream, api::resolve(stream, options({})).blocking);
  return record_header_bytes + 4 * records_start(stream.axes, 0, grid.blocks);
}

api::Options Description::options(const api::Options& machine) const {
  api::Options options = machine;
  options.codec = codec;
  options.transform = transform;
  options.rank = rank;
  options.quality = quality;
  options.value = value;
  return options;
}

}  // namespace undula::store
