#include "api/options.hpp"

#include "core/codecs.hpp"
#include "core/failure.hpp"

namespace undula::api {
namespace {

// The published coders pad every axis to 32 samples, which costs too much on a thinner one.
constexpr int64_t thinnest_padded_axis = 8;

bool is_target(Quality quality) { return quality == Quality::snr || quality == Quality::max_error; }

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

Codec automatic_codec(const Grid& grid, const Options& options) {
  if (is_target(options.quality) || options.transform || grid.rank == 1) return Codec::ans;
  const int64_t in_plane = min(grid.extent.x, grid.extent.y);
  const int64_t thinnest = grid.rank == 3 ? min(in_plane, grid.extent.z) : in_plane;
  if (thinnest < thinnest_padded_axis) return Codec::ans;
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
    refuse("has only the wavelet transform; ans has dct, wavelet and best");
  }
  const Triple& block = options.cvx_block;
  if (row.family != Family::cvx && (options.cvx_local_rms || block.z != 0 || block.y != 0 || block.x != 0)) {
    refuse("has neither block sides nor a local RMS; cvx has");
  }
}

}  // namespace

Resolved resolve(const Shape& shape, const Options& options) {
  check_value(options.quality, options.value);
  const Grid grid = make_grid(shape, options.rank);
  const CodecRow& row = row_of(options.codec.value_or(automatic_codec(grid, options)));
  check_codec(row, grid.rank, options);
  const bool is_ans = row.family == Family::ans;
  const Transform usual = is_target(options.quality) ? Transform::best : Transform::dct;
  const Settings settings = {
      .codec = row.codec,
      .quality = options.quality,
      .value = options.value + 0.0,  // a bound of -0 becomes the +0 that a header holds
      .transform = is_ans ? options.transform.value_or(usual) : Transform::wavelet,
      .bin_centres = is_ans && options.bin_centres};
  return {settings, grid.rank};
}

}  // namespace undula::api
