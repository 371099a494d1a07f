#include "experiments/fields/snapshots.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "experiments/metrics/errors.hpp"
#include "experiments/peers/own_coder.hpp"
#include "experiments/solver/benchmark.hpp"
#include "experiments/support/files.hpp"
#include "experiments/support/machine.hpp"
#include "io/array.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

Array current_field(const solver::Solver& solver, const Shape& shape) {
  solver.wait();
  const solver::FieldView view = solver.field();
  Array array = view_of(view.data, shape, SampleType::f32, view.device == solver::Device::gpu);
  std::copy(view.strides.begin(), view.strides.end(), array.strides.begin());
  return array;
}

// A watch waits for one wanted snapshot. The steps that it looks at depend on nothing but itself.
struct Watch {
  double target;  // a `zline` ratio, or 0 for a fixed step
  int next_step;  // 0 once it is done
  int typical_step;
  int last_step = 0;
  double last_ratio = 0, best_miss = HUGE_VAL;
  Snapshot best = {};

  // Each stride covers most of the way that the last two looks predict. The fall can quicken, and the solver
  // cannot go back, so it is taken to be at least twice its usual pace.
  void follow(const Array& field, int step, double ratio) {
    // The ratio of `zline` is 42.6 on a field at rest, and has usually fallen to 26 by the typical step.
    constexpr double usual_fall = 42.6 - 26;
    const int longest = max(typical_step / 10, 4);
    const double fall = last_step == 0 ? 0 : (last_ratio - ratio) / (step - last_step);
    const double stride = 0.7 * (ratio - target) / max(fall, 2 * usual_fall / typical_step);
    if (abs(ratio - target) < best_miss) best = {gathered(field, field.shape, field.type), step};
    best_miss = min(best_miss, abs(ratio - target));
    next_step =
        ratio <= target || step >= 3 * typical_step ? 0 : step + int(clamp<double>(stride, 1, longest));
    last_step = step;
    last_ratio = ratio;
  }
};

class SnapshotRun {
 public:
  SnapshotRun(const Origin& origin, api::Backend backend, int threads)
      : origin_(origin),
        solver_(solver::start_benchmark(
            origin.simulation.setup, origin.simulation.extent,
            backend == api::Backend::gpu ? solver::Device::gpu : solver::Device::cpu, threads)) {
    zline_method_.codec = "zline";
    zline_method_.options.backend = backend == api::Backend::gpu ? backend : api::Backend::cpu;
    zline_method_.options.threads = threads;
    zline_method_.options.quality = Quality::scale;
    zline_method_.options.value = 0.125;
  }

  void serve(Watch& watch) {
    advance_to(watch.next_step);
    const Array field = current_field(*solver_, origin_.shape);
    if (watch.target > 0) {
      watch.follow(field, solver_->step(), zline_ratio(field));
    } else {
      watch.best = {field, std::exchange(watch.next_step, 0)};
    }
  }

 private:
  void advance_to(int step) {
    while (solver_->step() < step) {
      solver_->advance(min(step - solver_->step(), 100));
      if (seconds_now() < reported_ + 10) continue;
      reported_ = seconds_now();
      std::fprintf(stderr, "simulating %s, %s: step %d\n", origin_.simulation.setup.model.c_str(),
                   shape_text(origin_.shape).c_str(), solver_->step());
    }
  }

  double zline_ratio(const Array& field) {
    if (!zline_) zline_ = std::make_unique<OwnCoder>(zline_method_, field.shape, field.type);
    zline_->encode(field);
    return zline_->published_ratio(8);
  }

  Origin origin_;
  std::unique_ptr<solver::Solver> solver_;
  Method zline_method_;
  std::unique_ptr<OwnCoder> zline_;
  double reported_ = seconds_now();
};

}  // namespace

void simulate(const std::vector<Origin>& wanted, api::Backend backend, int threads,
              const std::function<void(size_t, const Snapshot&)>& deliver) {
  const Triple extent = wanted.front().simulation.extent;
  std::vector<Watch> watches;
  watches.reserve(wanted.size());
  for (const Origin& origin : wanted) {
    const int first = origin.zline_ratio > 0 ? max(solver::early_step(extent) / 2, 1) : origin.step;
    watches.push_back({origin.zline_ratio, first, solver::late_step(extent)});
  }
  SnapshotRun run(wanted.front(), backend, threads);
  // A watch that is done has the step 0, which the subtraction wraps round to the latest of all.
  const auto sooner = [](const Watch& a, const Watch& b) {
    return unsigned(a.next_step - 1) < unsigned(b.next_step - 1);
  };
  for (;;) {
    const auto watch = std::min_element(watches.begin(), watches.end(), sooner);
    if (watch->next_step == 0) return;
    run.serve(*watch);
    if (watch->next_step > 0) continue;
    const Snapshot found = std::exchange(watch->best, {});
    deliver(size_t(watch - watches.begin()), {scaled_to_unit_rms(found.array), found.step});
  }
}

std::string SnapshotCache::path_of(const Origin& origin) const {
  constexpr int64_t probe_side = 32;
  // The key identifies a model from a file, so the probe need only watch the solver and the built-in models.
  const solver::Setup& setup = origin.simulation.setup;
  const auto probe = solver::start_benchmark({setup.own_model ? "layered" : setup.model},
                                             {probe_side, probe_side, probe_side}, solver::Device::cpu, 1);
  probe->advance(40);
  return folder_ + "/snapshot" + origin.key() + "-" +
         hash_of(current_field(*probe, {3, {probe_side, probe_side, probe_side}}));
}

std::optional<Snapshot> SnapshotCache::find(const Origin& origin) const {
  if (!io::file_exists(folder_)) return {};
  const std::string path = path_of(origin);
  try {
    const Snapshot snapshot = {load_file(path + ".npy", origin.shape, {})};
    const io::Mapping note = io::Mapping::of_file(path + ".txt");
    const std::string_view text = io::text_of(note.bytes()), hash = text.substr(0, text.find(' '));
    if (hash != hash_of(snapshot.array)) return {};
    return Snapshot{snapshot.array, int(io::to_count(text.substr(text.find(' ') + 1)).value_or(0))};
  } catch (const Failure&) {
    return {};  // missing or damaged: it is simulated again
  }
}

void SnapshotCache::keep(const Origin& origin, const Snapshot& snapshot) const {
  try {
    make_folder(folder_);
    const std::string path = path_of(origin);
    io::write_array(path + ".npy", origin.shape, SampleType::f32, snapshot.array.data);
    io::write_file(path + ".txt",
                   io::bytes_of(hash_of(snapshot.array) + " " + std::to_string(snapshot.step)));
  } catch (const Failure& failure) {
    std::fprintf(stderr, "a snapshot is not cached: %s\n", failure.what());
  }
}

Array load_file(const std::string& path, const std::optional<Shape>& shape, std::optional<SampleType> type) {
  const io::Array file = io::read_array(path, {shape, type});
  Array array = new_array(file.shape, file.type, false);
  copy_bytes(array.data, false, file.data, false, array.bytes());
  return array;
}

Array scaled_to_unit_rms(const Array& array) {
  const Array samples = packed(array, array.on_device);
  int exponent = 0;
  // Rounded to binary32 precision, so that the order of the sum, which differs on the GPU, does not show.
  const auto mantissa = float(std::frexp(compare(samples, samples).rms(), &exponent));
  return gathered(samples, samples.shape, samples.type,
                  mantissa == 0 ? 1 : std::ldexp(1.0 / mantissa, -exponent));
}

}  // namespace undula::experiments
