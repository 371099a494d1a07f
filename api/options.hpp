// A request as people give it, its names, and how each `auto` resolves.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/settings.hpp"
#include "core/shapes.hpp"
#include "gpu/plan.hpp"

namespace undula::api {

// `automatic` works where the data is: `cpu` for host arrays, `gpu` for device arrays.
enum class Backend : uint8_t { automatic, reference, cpu, gpu };

constexpr int max_threads = 1024;

// A decoder reads only `backend`, `threads` and `tuning`.
struct Options {
  std::optional<Codec> codec;  // empty: auto
  Backend backend = Backend::automatic;
  int threads = 0;  // 0: as many as OpenMP offers the caller
  Quality quality = Quality::step;
  double value = 1;                    // of the quality
  std::optional<Transform> transform;  // `ans` only; empty: see `resolve`
  int rank = 0;                        // axes that a block spans; 0: as many as the shape has, up to 3
  bool bin_centres = true;             // `ans` only; false quantizes as the published coders do
  Triple cvx_block = {};               // `cvx` only: block sides; a 0 takes the default
  bool cvx_local_rms = false;          // `cvx` only
  gpu::Tuning tuning;                  // a field that is not 0 overrides the solution files
  std::vector<double> missing;         // the markers of missing samples
  bool is_chunk = false;               // of HDF5 or Zarr, where conventional markers count unnamed
  bool idempotent = false;             // `max_error` only: coding the decoded samples again changes none
};

struct Resolved {
  Settings settings;
  Blocking blocking;
};

// Without a transform, a step or a scale takes the DCT. The other qualities take the lapped transform or
// `best`, whichever promises the shorter stream.
//
// Throws for a request that makes no sense, or that the codec or backend cannot serve, and says which can.
Resolved resolve(const Shape& shape, const Options& options);

// Whether the lapped transform might pay for this array, and fits a modest scratch.
bool may_lap_by_default(const Grid& grid);

// Parsers ignore case and take '-' and '_' alike. An unknown name throws Fault::argument with the valid ones.
std::optional<Codec> parse_codec(std::string_view name);          // "auto" gives none
std::optional<Transform> parse_transform(std::string_view name);  // "auto" gives none
Backend parse_backend(std::string_view name);
Quality parse_quality(std::string_view name);
SampleType parse_sample_type(std::string_view name);  // f32 or float32, f64 or float64

// Each is followed by a zero byte.
std::string_view name_of(Codec codec);
std::string_view name_of(Transform transform);
std::string_view name_of(Backend backend);
std::string_view name_of(Quality quality);
std::string_view name_of(SampleType type);

}  // namespace undula::api
