// The search for the step that meets an SNR or a ratio. Every backend drives it alike:
//
//   StepSearch search = StepSearch::start(...);
//   if (the transform is to be chosen) search.choose_transform(whether lapped wins at search.trial);
//   while (!search.done) search.record(the `BlockSum` of the measures of search.sample at search.trial);
//   encode with search.result();
//
// A block's measure is its squared error for an SNR, and the bytes of its record for a ratio. The sum must
// stay within a budget. The search is a secant method on the logarithm of the measure against that of the
// step. Its result is always a step that was measured over every block and met the budget. If none did, it is
// lossless for an SNR, and the largest step for a ratio.
#pragma once

#include "core/ans/choices.hpp"
#include "core/logarithm.hpp"

namespace undula {

// The bytes that the whole stream may take under a ratio.
UNDULA_SHARED uint64_t bytes_at_ratio(uint64_t raw_bytes, double ratio) {
  return uint64_t(min(double(raw_bytes) / ratio, 0x1p62));
}

// The most bytes that a stream may take under any settings.
UNDULA_SHARED uint64_t room_for_stream(const Settings& settings, uint64_t raw_bytes) {
  return settings.quality == Quality::ratio ? bytes_at_ratio(raw_bytes, settings.value) : ~uint64_t(0);
}

// The sizes of an array and its stream, as far as they are known beforehand.
struct StreamSizes {
  uint32_t blocks;
  uint64_t raw_bytes, preamble_bytes;

  // No `ans` stream is longer: it has every block raw, with its checksum.
  UNDULA_SHARED uint64_t longest() const { return preamble_bytes + 4 * uint64_t(blocks) + raw_bytes; }
};

inline StreamSizes stream_sizes(const Shape& shape, const Grid& grid, SampleType type,
                                uint32_t metadata_bytes) {
  return {grid.blocks, sample_count(shape) * sample_bytes(type),
          4 * records_start(shape.axes, metadata_bytes, grid.blocks)};
}

struct StepSearch {
  static constexpr int max_passes = 9;

  Coding trial;
  BlockSample sample;
  bool done;

  // The search for an SNR takes its first three passes over one block in 16, if there are at least 1,024.
  UNDULA_SHARED static constexpr BlockSample sample_in_pass(Quality quality, uint32_t blocks, int pass) {
    return BlockSample::of(blocks, quality == Quality::snr && blocks >= 1024 && pass < 3 ? 16 : 1);
  }

  UNDULA_SHARED static StepSearch start(const Settings& settings, SampleType type, StreamSizes sizes,
                                        Energy energy) {
    StepSearch search = {};
    search.type = type;
    search.blocks = sizes.blocks;
    search.energy = energy;
    search.sample = sample_in_pass(settings.quality, sizes.blocks, 0);
    search.trial = coding_at(settings, type, 0);
    settings.quality == Quality::snr ? search.start_for_snr() : search.start_for_ratio(sizes);
    return search;
  }

  UNDULA_SHARED void choose_transform(bool lapped) {
    trial.lapped = lapped;
    if (seeks_snr()) budget = error_budget();
  }

  UNDULA_SHARED static Measure measure_for(Quality quality) {
    return quality == Quality::snr ? Measure::error : Measure::bytes;
  }
  UNDULA_SHARED Measure measure() const { return measure_for(trial.settings.quality); }

  UNDULA_SHARED void record(double sum) {
    const bool whole = sample.stride == 1;
    const double ratio = whole ? sum / budget : sum / budget * blocks / sample.count;
    const double excess = ratio < 0x1p-60 ? -60 : ratio < 0x1p60 ? binary_log(ratio) : 60;
    if (whole) narrow(sum <= budget);
    if (pass > 0 && whole == last_whole && abs(position - last_position) > 0.01) {
      slope = clamp((excess - last_excess) / (position - last_position), seeks_snr() ? 0.25 : 0.03, 3.0);
    }
    last_position = position;
    last_excess = excess;
    last_whole = whole;
    done = ++pass == max_passes || (whole && sum <= budget && excess >= -tolerance());
    sample = sample_in_pass(trial.settings.quality, blocks, pass);
    if (!done) try_position(next_position(excess));
  }

  UNDULA_SHARED Coding result() const {
    if (best_step > 0) return at_step(best_step);
    return coding_at(trial.settings, type, seeks_snr() || pass == 0 ? 0 : __DBL_MAX__);
  }

  // The search moves along a position, on which the measure rises: the binary logarithm of the step for an
  // SNR, and its negative for a ratio. An excess is the binary logarithm of a measure over the budget.
  SampleType type;
  uint32_t blocks;
  Energy energy;
  int pass;
  double budget;
  double best_step;  // of the highest position that met the budget, or 0
  bool has_failed, last_whole;
  double position, last_position;
  double passed_position, failed_position;  // the bracket
  double last_excess, slope;

 private:
  UNDULA_SHARED bool seeks_snr() const { return trial.settings.quality == Quality::snr; }

  UNDULA_SHARED void start_for_snr() {
    trial.lapped = trial.settings.lapping == Lapping::always;
    budget = error_budget();
    // Near the ends of binary64, squares of errors are not measured reliably.
    done = !(budget > 0x1p-900 && budget < 0x1p+1000);
    trial.lapped = trial.lapped && !done;
    slope = 1.6;
    if (!done) start_at(binary_log(16 * budget / double(energy.count)) / 2);
  }

  UNDULA_SHARED void start_for_ratio(StreamSizes sizes) {
    const uint64_t allowed = bytes_at_ratio(sizes.raw_bytes, trial.settings.value);
    // The stream is lossless if that is sure to fit, and if there is no energy to find a step from.
    done = allowed >= sizes.longest() || !(energy.sum > 0x1p-1000 && energy.sum < 0x1p+1000);
    if (done) return;
    budget = max(double(allowed) - double(sizes.preamble_bytes), 1.0);
    slope = 0.5;
    // White noise needs an octave less step for each bit of a sample, and a band-limited field more than
    // that.
    const double bits = min(8.0 * sample_bytes(type) / trial.settings.value, 12.0);
    start_at(1 + 1.5 * bits - binary_log(root_mean_square(energy)));
  }

  UNDULA_SHARED double error_budget() const {
    constexpr double octaves_per_db = 0.16609640474436813;
    const double norm = __builtin_sqrt(energy.sum);
    // The last factor covers the rounding of the sums themselves, and of whoever checks them.
    double allowed = norm * binary_power(-trial.settings.value * octaves_per_db) * (1 - 0x1p-14);
    if (ans::error_from_coefficients(trial, type)) {
      allowed -=
          norm * 0x1p-17 + (type == SampleType::f32 ? __builtin_sqrt(double(energy.count)) * 0x1p-150 : 0);
    }
    return allowed > 0 ? allowed * allowed : 0;
  }

  // An SNR may be passed by 0.17 dB where passes are long, and by 0.04 dB elsewhere. A ratio may be passed by
  // 2%.
  UNDULA_SHARED double tolerance() const { return !seeks_snr() ? 0.029 : blocks >= 1024 ? 0.056 : 0.013; }

  UNDULA_SHARED Coding at_step(double step) const {
    Coding coding = coding_at(trial.settings, type, step);
    coding.lapped = trial.lapped;
    coding.transform_step = trial.transform_step;
    return coding;
  }

  UNDULA_SHARED void try_position(double wanted) {
    position = clamp(wanted, -1000.0, 1000.0);
    trial = at_step(binary_power(seeks_snr() ? position : -position));
  }

  UNDULA_SHARED void start_at(double wanted) {
    try_position(wanted);
    trial = coding_at(trial.settings, type, trial.quantization.step);
  }

  UNDULA_SHARED void narrow(bool passed) {
    const double step = trial.quantization.step;
    if (!passed) {
      has_failed = true;
      failed_position = position;
    } else if (best_step == 0 || (seeks_snr() ? step > best_step : step < best_step)) {
      best_step = step;
      passed_position = position;
    }
  }

  UNDULA_SHARED double next_position(double excess) const {
    // With nothing to fall back on, the last two passes aim half an octave and two octaves on the safe side.
    const int left = max_passes - pass;
    const double aim = best_step > 0 || left > 2 ? -tolerance() / 2 : left == 2 ? -0.5 : -2;
    const double next = position + clamp((aim - excess) / slope, -4.0, 4.0);
    const bool outside = best_step > 0 && has_failed && (next <= passed_position || next >= failed_position);
    return outside ? (passed_position + failed_position) / 2 : next;
  }
};

}  // namespace undula
