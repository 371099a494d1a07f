#include "api/tune.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "api/plan.hpp"
#include "api/solutions.hpp"
#include "core/codecs.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::api {
namespace {

// A variant must win by more than the noise of a short timing.
constexpr double winning_share = 0.98;
// With waves of unit RMS, the published `mulfac` of 8.
constexpr double tuning_step = 0.125;

// A layer of blocks: plane waves 8 to 27 samples long. The last quarter of the rows, which no wave has
// reached, is empty.
std::vector<float> wave_layer(size_t length) {
  constexpr int waves = 6;
  std::vector<float> layer(side * length * length);
  std::vector<float> sine(length);
  std::vector<float> cosine(length);
  for (int wave = 0; wave < waves; ++wave) {
    const double number = 0.78 - 0.11 * wave;
    const double along_x = number * std::cos(2.4 * wave) * std::sin(0.5 + 0.4 * wave);
    const double along_y = number * std::sin(2.4 * wave) * std::sin(0.5 + 0.4 * wave);
    const double along_z = number * std::cos(0.5 + 0.4 * wave);
    for (size_t x = 0; x < length; ++x) {
      sine[x] = float(0.6 * std::sin(along_x * double(x)));
      cosine[x] = float(0.6 * std::cos(along_x * double(x)));
    }
    for (size_t row = 0; row < side * length; ++row) {
      const size_t z = row / length;
      const size_t y = row % length;
      if (4 * y >= 3 * length) continue;
      const auto phase = float(along_z * double(z) + along_y * double(y));
      const float row_sine = std::sin(phase);
      const float row_cosine = std::cos(phase);
      for (size_t x = 0; x < length; ++x)
        layer[row * length + x] += sine[x] * row_cosine + cosine[x] * row_sine;
    }
  }
  return layer;
}

// A cube of waves on the device, with room for its stream and its decoded copy.
class Bench {
 public:
  Bench(uint64_t length, int repeats)
      : length_(length),
        repeats_(repeats),
        input_(4 * length * length * length),
        output_(input_.size()),
        stream_(2 * input_.size()) {
    const std::vector<float> layer = wave_layer(length);
    for (size_t offset = 0; offset < input_.size(); offset += 4 * layer.size()) {
      gpu::copy(input_.as<std::byte>() + offset, offset == 0 ? layer.data() : input_.data(),
                min(4 * layer.size(), input_.size() - offset), queue_);
    }
    gpu::synchronize(queue_);
  }

  // Codecs for planes see the cube's slices one below the other.
  Shape shape_for(const CodecRow& row) const {
    return row.most_rank == 3 ? Shape{3, {length_, length_, length_}}
                              : Shape{2, {length_ * length_, length_}};
  }

  // The shortest time of an encode and a decode.
  double seconds(gpu::Plan& plan, const Shape& shape) {
    const auto field = [&](const gpu::Buffer& buffer) {
      return make_field(shape, 0, SampleType::f32, buffer.data(), nullptr, whole(shape));
    };
    double shortest = INFINITY;
    for (int repeat = 0; repeat < repeats_; ++repeat) {
      start_.record(queue_);
      plan.encode(
          {.field = field(input_), .stream = stream_.data(), .capacity = stream_.size(), .queue = queue_});
      plan.decode(
          {.window = field(output_), .stream = stream_.data(), .bytes = stream_.size(), .queue = queue_});
      end_.record(queue_);
      plan.wait();
      shortest = min(shortest, end_.seconds_since(start_));
    }
    return shortest;
  }

 private:
  uint64_t length_;
  int repeats_;
  gpu::Buffer input_, output_, stream_;
  gpu::OwnedQueue queue_;
  gpu::Event start_, end_;
};

struct Trial {
  gpu::Tuning tuning;
  double seconds;
};

Trial try_tuning(Bench& bench, const CodecRow& row, const gpu::Tuning& tuning) {
  Options options;
  options.codec = row.codec;
  options.value = tuning_step;
  const Shape shape = bench.shape_for(row);
  const Resolved resolved = resolve(shape, options);
  gpu::Plan plan({shape, resolved.blocking, SampleType::f32, resolved.settings, tuning});
  return {plan.tuning(), bench.seconds(plan, shape)};
}

// The knobs hardly interact, so each is turned once, with the best of the others so far.
Trial descend(Bench& bench, const CodecRow& row, Trial best) {
  for (const Knob& knob : knobs) {
    const int tried = best.tuning.*knob.member;
    for (const int choice : knob.choices) {
      if (choice == 0 || choice == tried) continue;
      gpu::Tuning tuning = best.tuning;
      tuning.*knob.member = choice;
      if (!fits(tuning, gpu::device_info().lds_bytes)) continue;
      const Trial trial = try_tuning(bench, row, tuning);
      if (trial.seconds < winning_share * best.seconds) best = trial;
    }
  }
  return best;
}

Solution solve(Bench& bench, const CodecRow& row, const TuneOptions& options) {
  const Trial untuned = try_tuning(bench, row, {});
  const Trial best = descend(bench, row, untuned);
  const uint32_t blocks = make_grid(bench.shape_for(row)).blocks;
  Solution solution = {solution_key(gpu::device_info().architecture, row.codec, blocks), best.tuning};
  char line[160];
  std::snprintf(line, sizeof line, "%-12s %-7s %8.3f ms, untuned %8.3f ms  %s", solution.key.codec.c_str(),
                solution.key.size.c_str(), 1e3 * best.seconds, 1e3 * untuned.seconds,
                text_of(best.tuning).c_str());
  if (options.report) options.report(line);
  return solution;
}

// Plans of other processes may read the file meanwhile, so it appears whole or not at all.
void write_solutions(const std::filesystem::path& path, const std::vector<Solution>& solutions) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  const std::string partial = path.string() + ".partial";
  std::ofstream file(partial);
  file << "# Written by `undula tune`, last on: " << gpu::device_info().name << "\n";
  for (const Solution& solution : solutions) file << text_of(solution) << "\n";
  file.close();
  if (file && std::rename(partial.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  std::filesystem::remove(partial, error);
  throw Failure(Fault::io, "cannot write " + path.string() + ": " + cause);
}

}  // namespace

std::string tune(const TuneOptions& options) {
  gpu::require_device();
  std::string path = options.path.empty() ? user_solution_path() : options.path;
  if (path.empty()) throw Failure(Fault::argument, "there is no config folder: set UNDULA_SOLUTIONS or HOME");
  std::vector<Solution> solutions = read_solutions(path);
  for (const uint64_t length : options.sides) {
    Bench bench(length, options.repeats);
    for (const CodecRow& row : codec_table()) {
      if (!row.on_gpu || (!options.codecs.empty() && std::ranges::count(options.codecs, row.codec) == 0))
        continue;
      const Solution solution = solve(bench, row, options);
      std::erase_if(solutions, [&](const Solution& old) { return old.key == solution.key; });
      solutions.push_back(solution);
    }
  }
  write_solutions(path, solutions);
  return path;
}

}  // namespace undula::api
