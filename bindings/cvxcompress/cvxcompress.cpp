#include "CvxCompress.hxx"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "api/plan.hpp"
#include "core/failure.hpp"

namespace undula {
namespace {

// An SNR must be positive, and a stream of zeros has one of 0.
constexpr double least_snr_db = 1e-3;

// Returns whether the work was done.
template <class Work>
bool reporting_errors(const char* function, const Work& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", function, error.what());
    return false;
  }
}

Shape shape_of(int nx, int ny, int nz) {
  require(nx > 0 && ny > 0 && nz > 0, "nx, ny and nz must be positive");
  const Shape shape = {3, {uint64_t(nz), uint64_t(ny), uint64_t(nx)}};
  sample_count(shape);
  return shape;
}

Shape volume_of(const Header& header) {
  require(header.type == SampleType::f32 && header.shape.axes <= 3, "the stream is not a volume of floats");
  Shape shape = {3, {1, 1, 1}};
  std::copy_n(header.shape.extent, header.shape.axes, shape.extent + 3 - header.shape.axes);
  require(*std::max_element(shape.extent, shape.extent + 3) <= INT_MAX,
          "the volume's sizes do not fit an int");
  return shape;
}

api::Options on_threads(int threads) {
  api::Options options;
  options.threads = clamp(threads, 0, api::max_threads);
  return options;
}

bool wants_ans() {
  const char* name = std::getenv("UNDULA_CVX_CODEC");
  const std::string_view text = name == nullptr ? "" : name;
  if (text.empty() || strcasecmp(name, "cvx") == 0) return false;
  require(strcasecmp(name, "ans") == 0, "UNDULA_CVX_CODEC is cvx or ans, not " + std::string(text));
  return true;
}

std::vector<std::byte> encode(const Shape& shape, const float* volume, const api::Options& options) {
  return api::Plan(shape, SampleType::f32, options).encode({.data = volume});
}

std::vector<std::byte> encode_ans(const Shape& shape, const float* volume, Quality quality, double value,
                                  int threads) {
  api::Options options = on_threads(threads);
  options.codec = Codec::ans;
  options.quality = quality;
  options.value = value;
  return encode(shape, volume, options);
}

void decode(Bytes stream, const Header& header, float* volume, int threads) {
  api::Plan(header, on_threads(threads)).decode(stream, {.data = volume});
}

std::vector<std::byte> ans_at_same_error(const Shape& shape, const float* volume, Bytes cvx_stream,
                                         int threads) {
  std::vector<float> decoded(sample_count(shape));
  decode(cvx_stream, api::inspect(cvx_stream), decoded.data(), threads);
  double signal = 0;
  double error = 0;
  for (size_t i = 0; i < decoded.size(); ++i) {
    const double difference = double(volume[i]) - decoded[i];
    signal += double(volume[i]) * volume[i];
    error += difference * difference;
  }
  if (error == 0) return encode_ans(shape, volume, Quality::max_error, 0, threads);
  return encode_ans(shape, volume, Quality::snr, max(10 * std::log10(signal / error), least_snr_db), threads);
}

// A snapshot that cvx cannot hold is better kept in a stream that only this library reads than lost.
std::vector<std::byte> compress(const Shape& shape, const float* volume, const api::Options& options) {
  const bool as_ans = wants_ans();
  std::vector<std::byte> stream;
  try {
    stream = encode(shape, volume, options);
  } catch (const Failure& failure) {
    if (failure.fault() != Fault::unsupported) throw;
    return encode_ans(shape, volume, Quality::scale, options.value, options.threads);
  }
  if (as_ans) return ans_at_same_error(shape, volume, stream, options.threads);
  return stream;
}

Bytes bytes_of(const unsigned* stream, long length) {
  require(stream != nullptr && length >= 0, "the stream is null, or its length is negative");
  return {reinterpret_cast<const std::byte*>(stream), size_t(length)};
}

}  // namespace
}  // namespace undula

using namespace undula;

float cvx_compress_th(float scale, float* volume, int nx, int ny, int nz, int bx, int by, int bz,
                      bool local_rms, unsigned* stream, int threads, long* length) {
  float ratio = 0;
  if (length != nullptr) *length = 0;
  reporting_errors("cvx_compress", [&] {
    require(volume != nullptr && stream != nullptr && length != nullptr, "a pointer is null");
    require(bx > 0 && by > 0 && bz > 0, "bx, by and bz must be positive");
    api::Options options = on_threads(threads);
    options.codec = Codec::cvx;
    options.quality = Quality::scale;
    options.value = scale;
    options.cvx_block = {bz, by, bx};
    options.cvx_local_rms = local_rms;
    const Shape shape = shape_of(nx, ny, nz);
    const std::vector<std::byte> bytes = compress(shape, volume, options);
    std::memcpy(stream, bytes.data(), bytes.size());
    *length = long(bytes.size());
    ratio = float(double(sample_count(shape) * sizeof(float)) / double(bytes.size()));
  });
  return ratio;
}

float cvx_compress(float scale, float* volume, int nx, int ny, int nz, int bx, int by, int bz,
                   unsigned* stream, long* length) {
  return cvx_compress_th(scale, volume, nx, ny, nz, bx, by, bz, false, stream, 0, length);
}

void cvx_decompress_inplace_th(float* volume, int nx, int ny, int nz, unsigned* stream, int threads,
                               long length) {
  uint64_t samples = 0;
  const bool done = reporting_errors("cvx_decompress_inplace", [&] {
    require(volume != nullptr, "the volume is null");
    const Shape shape = shape_of(nx, ny, nz);
    samples = sample_count(shape);
    const Header header = api::inspect(bytes_of(stream, length));
    const Shape stored = volume_of(header);
    require(std::ranges::equal(stored.extent, shape.extent),
            "the stream holds " + shape_text(stored) + " samples (nz, ny, nx), not " + shape_text(shape));
    decode(bytes_of(stream, length), header, volume, threads);
  });
  if (!done) std::fill_n(volume, samples, NAN);
}

void cvx_decompress_inplace(float* volume, int nx, int ny, int nz, unsigned* stream, long length) {
  cvx_decompress_inplace_th(volume, nx, ny, nz, stream, 0, length);
}

float* cvx_decompress_outofplace(int* nx, int* ny, int* nz, unsigned* stream, long length) {
  float* volume = nullptr;
  const bool done = reporting_errors("cvx_decompress_outofplace", [&] {
    require(nx != nullptr && ny != nullptr && nz != nullptr, "a pointer is null");
    *nx = *ny = *nz = 0;
    const Header header = api::inspect(bytes_of(stream, length));
    const Shape shape = volume_of(header);
    volume = static_cast<float*>(std::malloc(max<uint64_t>(sample_count(shape), 1) * sizeof(float)));
    require(volume != nullptr, "there is no memory for " + shape_text(shape) + " samples");
    decode(bytes_of(stream, length), header, volume, 0);
    *nz = int(shape.extent[0]);
    *ny = int(shape.extent[1]);
    *nx = int(shape.extent[2]);
  });
  if (done) return volume;
  std::free(volume);
  return nullptr;
}
