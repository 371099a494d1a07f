#include "api/options.hpp"

#include "core/codecs.hpp"
#include "core/failure.hpp"
#include "core/lapped/region.hpp"

namespace undula::api {
namespace {

// The published coders pad every axis to 32 samples, which costs too much on a thinner one.
constexpr int64_t thinnest_padded_axis = 8;

bool is_target(Quality quality) { return quality != Quality::scale && quality != Quality::step; }

template <class Able>
std::string codecs_that(Able able) {
  std::string names;
  for (const CodecRow& row : codec_table()) {
    if (able(row)) names.append(names.empty() ? "" : ", ").append(row.name);
  }
  return names;
}

void check_value(Quality quality, double value) {
  const bool zero_allowed = quality == Quality::max_error;
  if (is_finite(value) && (value > 0 || (zero_allowed && value == 0))) return;
  throw Failure(Fault::argument, std::string(name_of(quality)) + " must be a finite number " +
                                     (zero_allowed ? "of at least 0" : "above 0"));
}

// A published coder's blocks may hold this many cells for each sample. In an array of a few blocks some
// padding is the rule, and costs few bytes.
double most_padding(const Grid& grid) { return grid.blocks <= 16 ? 6 : 2; }

// The published coders code the padding of their blocks, and store a block raw if a sample is missing.
Codec automatic_codec(const Grid& grid, const Options& options) {
  if (is_target(options.quality) || options.transform || grid.rank == 1) return Codec::ans;
  if (options.is_chunk || !options.missing.empty()) return Codec::ans;
  const double tiles = double(grid.tiles_x) * grid.tiles_y;
  const double padded = grid.rank == 3 ? double(grid.item_blocks) * block_samples : tiles * block_lines;
  const double samples = double(grid.extent.z) * double(grid.extent.y) * double(grid.extent.x);
  const int64_t in_plane = min(grid.extent.x, grid.extent.y);
  const int64_t thinnest = grid.rank == 3 ? min(in_plane, grid.extent.z) : in_plane;
  if (thinnest < thinnest_padded_axis || padded > most_padding(grid) * samples) return Codec::ans;
  return grid.rank == 3 ? Codec::octree : Codec::quadtree;
}

void check_codec(const CodecRow& row, int rank, const Options& options) {
  const auto refuse = [&](const std::string& why) {
    throw Failure(Fault::unsupported, "the codec " + std::string(row.name) + " " + why);
  };
  if (is_target(options.quality) && !row.meets_targets()) {
    refuse("takes scale or step, not " + std::string(name_of(options.quality)) +
           "; that needs: " + codecs_that([](const CodecRow& other) { return other.meets_targets(); }));
  }
  if (!row.takes_rank(rank)) {
    refuse("cannot code " + std::to_string(rank) + "D data; these can: " +
           codecs_that([&](const CodecRow& other) { return other.takes_rank(rank); }));
  }
  if (row.family != Family::ans && options.transform.value_or(Transform::wavelet) != Transform::wavelet) {
    refuse("has only the wavelet transform; ans has dct, wavelet, best and lapped");
  }
  if (row.family == Family::cvx && !options.missing.empty()) refuse("has no missing samples; ans has");
  const Triple& block = options.cvx_block;
  if (row.family != Family::cvx && (options.cvx_local_rms || block.z != 0 || block.y != 0 || block.x != 0)) {
    refuse("has neither block sides nor a local RMS; cvx has");
  }
}

// A short last axis holds the components of a vector, or the parts of a complex number. Those have little in
// common, so each is coded as an array of its own. After three other axes, a tensor's nine components count
// as short too.
bool ends_in_components(const Shape& shape, const Options& options) {
  if (options.rank != 0 || options.codec == Codec::cvx || sample_count(shape) == 0) return false;
  const Shape kept = without_unit_axes(shape);
  if (kept.axes < 2) return false;
  const uint64_t last = kept.extent[kept.axes - 1];
  return last <= (kept.axes > 3 ? 9 : 4) && last < kept.extent[kept.axes - 2];
}

Lapping lapping_for(const Grid& grid, const Options& options) {
  if (options.transform) return options.transform == Transform::lapped ? Lapping::always : Lapping::never;
  return is_target(options.quality) && may_lap_by_default(grid) ? Lapping::if_smaller : Lapping::never;
}

// The transform of a stream that is not lapped, which also serves where the lapped transform must be given
// up.
Transform block_transform_for(const Options& options) {
  if (options.transform) return options.transform == Transform::lapped ? Transform::dct : *options.transform;
  return is_target(options.quality) ? Transform::best : Transform::dct;
}

}  // namespace

bool may_lap_by_default(const Grid& grid) {
  const bool has_inner_face = max(grid.extent.x, max(grid.extent.y, grid.extent.z)) > side;
  return grid.blocks > 0 && has_inner_face && !lapped::is_too_wide(grid);
}

Resolved resolve(const Shape& shape, const Options& options) {
  check_value(options.quality, options.value);
  require(!options.idempotent || options.quality == Quality::max_error, "idempotent goes with max_error");
  const Grid grid = make_grid(shape, {options.rank, ends_in_components(shape, options)});
  const CodecRow& row = row_of(options.codec.value_or(automatic_codec(grid, options)));
  check_codec(row, grid.rank, options);
  const bool is_ans = row.family == Family::ans;
  const Settings settings = {
      .codec = row.codec,
      .quality = options.quality,
      .value = options.value + 0.0,  // a bound of -0 becomes the +0 that a header holds
      .transform = is_ans ? block_transform_for(options) : Transform::wavelet,
      .bin_centres = is_ans && options.bin_centres,
      .lapping = is_ans ? lapping_for(grid, options) : Lapping::never};
  return {settings, grid.blocking()};
}

}  // namespace undula::api
