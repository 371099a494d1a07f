// The search for the largest step that meets an SNR. Every backend drives it alike:
//
//   auto search = SnrSearch::start(...);
//   while (!search.done) search.record(the errors, at search.trial, of blocks search.block(0 .. count - 1),
//                                      added by BlockSum under those numbers);
//   encode with search.result();
//
// It is a secant method on log error against log step. The result is always a step whose error was measured
// over every block and met the target, or else lossless. Large arrays take their first passes over a sample.
#pragma once

#include "core/ans/choices.hpp"
#include "core/logarithm.hpp"

namespace undula {

struct SnrSearch {
  static constexpr int max_passes = 9;
  static constexpr int sampled_passes = 3;
  static constexpr uint32_t sample_stride = 16;

  Coding trial;
  uint32_t count;
  bool done;

  UNDULA_SHARED static constexpr bool samples_first(uint32_t blocks) { return blocks >= 64 * sample_stride; }

  UNDULA_SHARED static constexpr uint32_t blocks_in_pass(uint32_t blocks, int pass) {
    return samples_first(blocks) && pass < sampled_passes ? blocks / sample_stride : blocks;
  }

  UNDULA_SHARED static SnrSearch start(const Settings& settings, SampleType type, uint32_t blocks,
                                       Energy energy) {
    SnrSearch search = {};
    search.type = type;
    search.blocks = blocks;
    search.count = blocks_in_pass(blocks, 0);
    search.trial = coding_at(settings, type, 0);
    search.budget = error_budget(settings, type, energy);
    // Near the ends of binary64, squares of errors are not measured reliably.
    search.done = !(search.budget > 0x1p-900 && search.budget < 0x1p+1000);
    if (search.done) return search;
    search.slope = 1.6;
    search.try_step(binary_log(16 * search.budget / double(energy.count)) / 2);
    return search;
  }

  // In a sample, one block from each run of 16, at a place that follows no axis.
  UNDULA_SHARED uint32_t block(uint32_t number) const {
    return count == blocks ? number : number * sample_stride + (number * 0x9E3779B1U >> 28);
  }

  UNDULA_SHARED void record(double error) {
    const bool whole = count == blocks;
    const double ratio = whole ? error / budget : error / budget * blocks / count;
    const double excess = ratio < 0x1p-60 ? -60 : ratio < 0x1p60 ? binary_log(ratio) : 60;
    if (whole) narrow(error <= budget);
    if (pass > 0 && whole == last_whole && abs(log_step - last_log_step) > 0.01) {
      slope = clamp((excess - last_excess) / (log_step - last_log_step), 0.25, 3.0);
    }
    last_log_step = log_step;
    last_excess = excess;
    last_whole = whole;
    done = ++pass == max_passes || (whole && error <= budget && excess >= -tolerance());
    count = blocks_in_pass(blocks, pass);
    if (!done) try_step(next_log_step(excess));
  }

  UNDULA_SHARED Coding result() const { return coding_at(trial.settings, type, best_step); }

  SampleType type;
  uint32_t blocks;
  int pass;
  double budget;     // for the sum of squared errors
  double best_step;  // the largest that met it, or 0
  bool has_failed, last_whole;
  double log_step, last_log_step;  // binary logarithms, as all below
  double log_passed, log_failed;   // the bracket
  double last_excess, slope;       // of error over budget

 private:
  UNDULA_SHARED static double error_budget(const Settings& settings, SampleType type, Energy energy) {
    constexpr double octaves_per_db = 0.16609640474436813;
    const double norm = __builtin_sqrt(energy.sum);
    // The last factor covers the rounding of the sums themselves, and of whoever checks them.
    double allowed = norm * binary_power(-settings.value * octaves_per_db) * (1 - 0x1p-14);
    if (ans::error_from_coefficients(settings, type)) {
      allowed -= norm * 0x1p-17 + __builtin_sqrt(double(energy.count)) * 0x1p-150;
    }
    return allowed > 0 ? allowed * allowed : 0;
  }

  // 0.17 dB where passes are long, and 0.04 dB elsewhere.
  UNDULA_SHARED double tolerance() const { return samples_first(blocks) ? 0.056 : 0.013; }

  UNDULA_SHARED void try_step(double logarithm) {
    log_step = clamp(logarithm, -1000.0, 1000.0);
    trial = coding_at(trial.settings, type, binary_power(log_step));
  }

  UNDULA_SHARED void narrow(bool passed) {
    if (!passed) {
      has_failed = true;
      log_failed = log_step;
    } else if (trial.quantization.step > best_step) {
      best_step = trial.quantization.step;
      log_passed = log_step;
    }
  }

  UNDULA_SHARED double next_log_step(double excess) const {
    // With nothing to fall back on, the last two passes aim 1.5 and 6 dB on the safe side.
    const int left = max_passes - pass;
    const double aim = best_step > 0 || left > 2 ? -tolerance() / 2 : left == 2 ? -0.5 : -2;
    const double next = log_step + clamp((aim - excess) / slope, -4.0, 4.0);
    const bool outside = best_step > 0 && has_failed && (next <= log_passed || next >= log_failed);
    return outside ? (log_passed + log_failed) / 2 : next;
  }
};

}  // namespace undula
