#include "api/options.hpp"

#include "core/codecs.hpp"
#include "core/failure.hpp"

namespace undula::api {
namespace {

// The published coders pad every axis to 32 samples, which costs too much on a thinner one.
constexpr int64_t thinnest_padded_axis = 8;

bool is_target(Quality quality) { return quality == Quality::snr || quality == Quality::max_error; }
bool takes_rank(const CodecRow& row, int rank) { return rank >= row.least_rank && rank <= row.most_rank; }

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
  const int64_t in_plane = lesser(grid.extent.x, grid.extent.y);
  const int64_t thinnest = grid.rank == 3 ? lesser(in_plane, grid.extent.z) : in_plane;
  if (thinnest < thinnest_padded_axis) return Codec::ans;
  return grid.rank == 3 ? Codec::octree : Codec::quadtree;
}

void check_codec(const CodecRow& row, int rank, const Options& options) {
  const auto refuse = [&](const std::string& why) {
    throw Failure(Fault::unsupported, "the codec " + std::string(row.name) + " " + why);
  };
  if (is_target(options.quality) && !row.meets_targets) {
    refuse("takes scale or step, not " + std::string(name_of(options.quality)) +
           "; that needs: " + codecs_that([](const CodecRow& other) { return other.meets_targets; }));
  }
  if (!takes_rank(row, rank)) {
    refuse("cannot code " + std::to_string(rank) + "D data; these can: " +
           codecs_that([&](const CodecRow& other) { return takes_rank(other, rank); }));
  }
  if (row.codec != Codec::ans && options.transform.value_or(Transform::wavelet) != Transform::wavelet) {
    refuse("has only the wavelet transform; ans has dct, wavelet and best");
  }
  const Triple& block = options.cvx_block;
  if (row.codec != Codec::cvx && (options.cvx_local_rms || block.z != 0 || block.y != 0 || block.x != 0)) {
    refuse("has neither block sides nor a local RMS; cvx has");
  }
}

}  // namespace

Resolved resolve(const Shape& shape, const Options& options) {
  check_value(options.quality, options.value);
  const Grid grid = make_grid(shape, options.rank);
  const CodecRow* row = find_codec(options.codec.value_or(automatic_codec(grid, options)));
  if (row == nullptr) throw Failure(Fault::argument, "unknown codec number");
  check_codec(*row, grid.rank, options);
  const Transform usual = is_target(options.quality) ? Transform::best : Transform::dct;
  const Transform transform =
      row->codec == Codec::ans ? options.transform.value_or(usual) : Transform::wavelet;
  // Adding 0 turns a bound of -0 into the +0 that a header holds.
  return {{row->codec, options.quality, options.value + 0.0, transform, options.bin_centres}, grid.rank};
}

}  // namespace undula::api
