#include "experiments/metrics/errors.hpp"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>

#include "experiments/arrays/parallel.hpp"
#include "experiments/support/machine.hpp"

namespace undula::experiments {
namespace {

// The squares of binary64 samples need the range of `long double`.
template <class Original, class Decoded>
ErrorSums<long double> sums_of(const void* original, const void* decoded, uint64_t count) {
  const Compare<Original, Decoded, long double> work = {static_cast<const Original*>(original),
                                                        static_cast<const Decoded*>(decoded)};
  return sum_on_host(work, count, thread_count(0));
}

// Gives the sums of `Compare` for binary32 samples on the host, several times as fast. It keeps a sum for
// each vector lane, and tests for non-numbers only at the end.
struct CompareInLanes {
  using Sum = ErrorSums<double>;
  static constexpr int lanes = 4;

  Compare<float, float> plain;

  Sum operator()(uint64_t first, uint64_t last) const {
    double signal_energy[lanes] = {}, error_energy[lanes] = {}, largest_error[lanes] = {};
    float lowest[lanes], highest[lanes];
    std::ranges::fill(lowest, HUGE_VALF);
    std::ranges::fill(highest, -HUGE_VALF);
    const uint64_t rounds = (last - first) / lanes, rest = first + rounds * lanes;
    for (uint64_t at = first; at < rest; at += lanes) {
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        const float original = plain.original[at + lane];
        const double error = double(plain.decoded[at + lane]) - original;
        signal_energy[lane] += double(original) * original;
        error_energy[lane] += error * error;
        largest_error[lane] = max(largest_error[lane], abs(error));
        lowest[lane] = min(lowest[lane], original);
        highest[lane] = max(highest[lane], original);
      }
    }
    Sum sum = plain(rest, last);
    for (int lane = 0; lane < lanes; ++lane) {
      sum.add(Sum{signal_energy[lane], error_energy[lane], largest_error[lane], lowest[lane], highest[lane],
                  rounds, 0});
    }
    return is_finite(sum.error_energy) ? sum : plain(first, last);
  }
};

}  // namespace

void Errors::add(const void* original, SampleType original_type, const void* decoded, SampleType decoded_type,
                 uint64_t count) {
  if (original_type == SampleType::f32 && decoded_type == SampleType::f32) {
    const CompareInLanes work = {{static_cast<const float*>(original), static_cast<const float*>(decoded)}};
    add(sum_on_host(work, count, thread_count(0)));
  } else if (original_type == SampleType::f32) {
    add(sums_of<float, double>(original, decoded, count));
  } else if (decoded_type == SampleType::f32) {
    add(sums_of<double, float>(original, decoded, count));
  } else {
    add(sums_of<double, double>(original, decoded, count));
  }
}

double Errors::rms() const { return finite == 0 ? 0 : double(std::sqrt(signal_energy / finite)); }

double Errors::relative_error() const {
  if (mismatched > 0) return HUGE_VAL;
  return error_energy == 0 ? 0 : double(std::sqrt(error_energy / signal_energy));
}

double Errors::snr_db() const { return 0 - 20 * std::log10(relative_error()); }

double Errors::psnr_db() const {
  if (mismatched > 0) return -HUGE_VAL;
  if (error_energy == 0) return HUGE_VAL;
  return double(20 *
                std::log10((static_cast<long double>(highest) - lowest) / std::sqrt(error_energy / finite)));
}

double Errors::max_error() const { return mismatched > 0 ? HUGE_VAL : largest_error; }

Errors compare(const Array& original, const Array& decoded) {
  const bool on_device =
      original.on_device && original.type == SampleType::f32 && decoded.type == SampleType::f32;
  const Array a = packed(original, on_device), b = packed(decoded, on_device);
  Errors errors;
  if (on_device) {
    const Compare<float, float> work = {static_cast<const float*>(a.data), static_cast<const float*>(b.data)};
    errors.add(fetch_sum_on_device(work, a.count()));
  } else {
    errors.add(a.data, a.type, b.data, b.type, a.count());
  }
  return errors;
}

std::string hash_of(const Array& array) {
  const Array samples = packed(array, array.on_device);
  const HashWords work = {samples.data};
  const uint64_t words = samples.bytes() / 4;
  const Hash hash =
      array.on_device ? fetch_sum_on_device(work, words) : sum_on_host(work, words, thread_count(0));
  // The letter keeps a spreadsheet from reading the digits as a number.
  char text[20];
  std::snprintf(text, sizeof text, "h%016" PRIx64, hash.value);
  return text;
}

}  // namespace undula::experiments
