#include "experiments/metrics/errors.hpp"

#include <cinttypes>
#include <cmath>
#include <cstdio>

#include "experiments/arrays/parallel.hpp"
#include "experiments/support/machine.hpp"

namespace undula::experiments {
namespace {

template <class Original, class Decoded, class Real>
ErrorSums<Real> sums_of(const void* original, const void* decoded, uint64_t count) {
  const Compare<Original, Decoded, Real> work = {static_cast<const Original*>(original),
                                                 static_cast<const Decoded*>(decoded)};
  return sum_on_host(work, count, thread_count(0));
}

}  // namespace

void Errors::add(const void* original, SampleType original_type, const void* decoded, SampleType decoded_type,
                 uint64_t count) {
  if (original_type == SampleType::f32 && decoded_type == SampleType::f32) {
    add(sums_of<float, float, double>(original, decoded, count));
  } else if (original_type == SampleType::f32) {
    add(sums_of<float, double, long double>(original, decoded, count));
  } else if (decoded_type == SampleType::f32) {
    add(sums_of<double, float, long double>(original, decoded, count));
  } else {
    add(sums_of<double, double, long double>(original, decoded, count));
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
