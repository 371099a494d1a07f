#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/failure.hpp"
#include "core/float_mode.hpp"
#include "cvx/blocks.hpp"
#include "cvx/codec.hpp"
#include "cvx/tokens.hpp"
#include "cvx/transform.hpp"

namespace undula::cvx {
namespace {

// If no sample exceeds this, no coefficient of the largest block overflows, and no sum on the way to one
// does.
constexpr float largest_sample = 0x1p110F;
// Samples this far below the step change no token, and the subnormals among them are slow.
constexpr float negligible_steps = 0x1p-40F;
// CvxCompress sums a block's squares in binary32. Below this RMS they underflow, and it stores zeros.
constexpr double least_local_rms = 0x1p-75;

[[noreturn]] void refuse(const std::string& what) {
  throw Failure(Fault::unsupported, "the codec cvx cannot hold " + what + "; ans can");
}

Layout layout_of(const Request& request) {
  const Shape& shape = request.shape;
  if (shape.axes > 3) refuse("more than three axes");
  if (sample_count(shape) == 0) refuse("an array without samples");
  if (request.local_rms && request.quality != Quality::scale) {
    throw Failure(Fault::argument, "a local RMS goes with a scale, not with a step");
  }
  // Axes are counted from the last, and one that the shape lacks has an extent of 1.
  const auto extent = [&](int from_last) {
    return from_last <= shape.axes ? int64_t(shape.extent[shape.axes - from_last]) : 1;
  };
  const auto block_side = [&](int64_t given, int from_last, int64_t for_unit_axis) {
    return given != 0 ? given : extent(from_last) == 1 ? for_unit_axis : side;
  };
  const Triple& block = request.block;
  const Layout layout = {.extent = {extent(3), extent(2), extent(1)},
                         .block = {block_side(block.z, 3, 1), block_side(block.y, 2, least_side),
                                   block_side(block.x, 1, least_side)},
                         .mulfac = 1,
                         .local_rms = request.local_rms};
  if (const char* reason = why_invalid(layout))
    throw Failure(Fault::argument, std::string("in cvx, ") + reason);
  return layout;
}

double sum_of_squares(std::span<const float> values) {
  constexpr size_t lanes = 8;
  double sums[lanes] = {};
  size_t i = 0;
  for (; i + lanes <= values.size(); i += lanes) {
    UNDULA_UNROLL
    for (size_t lane = 0; lane < lanes; ++lane) sums[lane] += double(values[i + lane]) * values[i + lane];
  }
  for (; i < values.size(); ++i) sums[0] += double(values[i]) * values[i];
  return std::accumulate(sums, sums + lanes, 0.0);
}

// The pieces and their order do not depend on the number of threads, so neither does the result.
double measured_rms(std::span<const float> samples, int threads) {
  constexpr size_t piece = size_t(1) << 16;
  std::vector<double> sums(divide_up(samples.size(), piece));
  cpu::ThreadPool pool(threads);
  pool.size_for(uint32_t(sums.size()));
  pool.for_each(uint32_t(sums.size()), 4, [&](cpu::Worker&, uint32_t number) {
    const auto rest = samples.subspan(number * piece);
    sums[number] = sum_of_squares(rest.first(min(piece, rest.size())));
  });
  return std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0) / double(samples.size()));
}

bool is_usable(float mulfac) { return std::isnormal(mulfac) && std::isnormal(1 / mulfac); }

// CvxCompress takes 1 for a mulfac that overflows. That would turn the whole array into zeros, so such a step
// is refused here.
float header_mulfac(const Request& request, std::span<const float> samples) {
  double step = request.value;
  if (request.quality == Quality::scale && !request.local_rms) {
    const double rms = request.rms >= 0 ? request.rms : measured_rms(samples, request.threads);
    if (!is_finite(rms)) refuse("NaN or infinity");
    step = rms == 0 ? 1 : step * rms;
  }
  if (!is_usable(float(1 / step))) refuse("a step outside the range from 1.2e-38 to 8.5e37");
  return float(1 / step);
}

// Returns the RMS below which a block is stored as zeros. That follows CvxCompress only where those blocks
// are negligible beside the array, so that a faint array is not lost as a whole.
double negligible_block_rms(const Request& request, std::span<const float> samples) {
  if (!request.local_rms) return 0;
  const double rms = measured_rms(samples, request.threads);
  // Even a raw block is transformed, which rounds its subnormal coefficients.
  if (rms > 0 && rms < 0x1p-126 && rms * request.value < 0x1p-146) refuse("subnormal samples at this scale");
  return rms > least_local_rms * 0x1p20 ? least_local_rms : 0;
}

// These integers are ordered as the magnitudes are, with NaN last, and compilers compare several at a time.
int32_t magnitude_bits(float value) { return std::bit_cast<int32_t>(value) & INT32_MAX; }

// Copies a block out of the array, and sets its negligible samples to zero. Returns false if it is then all
// zero.
bool load_block(const Layout& layout, uint32_t number, const float* packed, std::span<float> block) {
  const int32_t negligible = magnitude_bits(layout.local_rms ? 0 : negligible_steps / layout.mulfac);
  std::ranges::fill(block, 0.0F);
  for_each_row(layout, number, [&](int64_t from, int64_t to, int64_t length) {
    std::copy_n(packed + from, length, &block[to]);
  });
  int32_t any = 0;
  int32_t too_large = 0;
#pragma omp simd reduction(| : any, too_large)
  for (size_t i = 0; i < block.size(); ++i) {
    const int32_t magnitude = magnitude_bits(block[i]);
    const int32_t kept = magnitude > negligible ? -1 : 0;  // This mask has all bits or none.
    block[i] = std::bit_cast<float>(std::bit_cast<int32_t>(block[i]) & kept);
    any |= kept;
    too_large |= magnitude > magnitude_bits(largest_sample) ? 1 : 0;
  }
  if (too_large != 0) refuse("NaN, infinity or a magnitude above 1.3e33");
  return any != 0;
}

// A block is stored raw if its tokens cannot hold it or would be longer, or if its RMS is too small to give
// it a usable mulfac.
StoredBlock encode_block(const Layout& layout, std::span<const float> block, double negligible_rms,
                         std::vector<std::byte>& bytes) {
  float mulfac = layout.mulfac;
  if (layout.local_rms) {
    const double rms = std::sqrt(sum_of_squares(block) / double(block.size()));
    mulfac = rms <= negligible_rms ? 1 : float(layout.mulfac / rms);
  }
  if (is_usable(mulfac)) bytes = write_tokens(block, mulfac);
  if (!bytes.empty()) return {bytes, mulfac, false};
  bytes.assign(std::as_bytes(block).begin(), std::as_bytes(block).end());
  return {bytes, is_usable(mulfac) ? mulfac : 1, true};
}

}  // namespace

uint64_t max_stream_bytes(const Request& request) {
  const Layout layout = layout_of(request);
  return layout.payload_start() + layout.blocks() * layout.block_samples() * sizeof(float) + spare_bytes;
}

std::vector<std::byte> encode(const Request& request, const float* packed) {
  const DefaultFloatMode mode;
  Layout layout = layout_of(request);
  layout.mulfac = header_mulfac(request, {packed, sample_count(request.shape)});
  const double negligible_rms = negligible_block_rms(request, {packed, sample_count(request.shape)});
  std::vector<std::vector<std::byte>> bodies(layout.blocks());
  std::vector<StoredBlock> blocks(layout.blocks());
  for_each_block(layout, request.threads, [&](uint32_t number, std::span<float> block) {
    if (load_block(layout, number, packed, block)) forward_transform(layout.block, block.data());
    blocks[number] = encode_block(layout, block, negligible_rms, bodies[number]);
  });
  return assemble(layout, request.shape.axes, blocks);
}

}  // namespace undula::cvx
