#include "experiments/imaging/study.hpp"

#include <algorithm>

#include "experiments/imaging/distortion.hpp"
#include "experiments/imaging/quality_search.hpp"

namespace undula::experiments {
namespace {

// Rounding leaves under 1e-5. More than this means that the snapshots are too far apart to be a reference.
constexpr double adjoint_tolerance = 1e-3;

Box deeper_half(Box box) {
  box.begin.z = (box.begin.z + box.end.z) / 2;
  return box;
}

}  // namespace

Study::Study(const StudyRequest& request)
    : request_(request),
      migration_(make_survey(request.survey),
                 request.backend == api::Backend::gpu ? solver::Device::gpu : solver::Device::cpu,
                 request.threads),
      exact_{make_raw_store(snapshots_), request.survey.every} {
  migration_.migrate({&exact_, 1});
}

Finding Study::reference() {
  const AdjointTest test = migration_.test_adjoint(exact_.gradient);
  Row row;
  row.set("ratio", 1)
      .set("stored_bytes", double(exact_.stored_bytes))
      .set("adjoint_mismatch", test.mismatch());
  const bool agrees = test.mismatch() <= adjoint_tolerance;
  if (!agrees)
    row.set("status", "failed")
        .set("note", "the adjoint test fails: take snapshots more often, or more steps");
  return {{row},
          {image_of("velocity", {}, migration_.survey().truth.velocity),
           image_of("gradient", {}, exact_.gradient)}};
}

std::vector<Branch> Study::migrate(const Ladder& ladder, const std::vector<double>& values, Peers& peers) {
  std::vector<Branch> branches;
  for (const double value : values) {
    if (ladder.method.codec == fewer_steps) {
      branches.push_back({make_raw_store(snapshots_), int(value)});
    } else if (ladder.ours) {
      branches.push_back({make_stream_store(ladder.at(value), migration_.solver()), exact_.every});
    } else {
      branches.push_back(
          {make_round_trip_store(ladder.at(value), migration_.solver(), snapshots_, peers), exact_.every});
    }
  }
  migration_.migrate(branches);
  return branches;
}

Finding Study::compare(const Ladder& ladder, Peers& peers) {
  const Triple extent = request_.survey.extent;
  const Box& box = migration_.survey().imaged;
  std::vector<Trial> trials;
  Finding finding;
  const auto measure = [&](double value, Branch& branch) {
    const double ratio = double(exact_.stored_bytes) / double(branch.stored_bytes);
    // Some codecs round their setting, and a value between two others may be no news.
    if (std::ranges::count(trials, ratio, &Trial::ratio) > 0) return false;
    const Distortion whole = distortion_of(branch.gradient, exact_.gradient, extent, box);
    Row& row = finding.rows.emplace_back(ladder.labels(value));
    row.set("ratio", ratio)
        .set("stored_bytes", double(branch.stored_bytes))
        .set("relative_error", whole.relative_error);
    row.set("deep_error",
            distortion_of(branch.gradient, exact_.gradient, extent, deeper_half(box)).relative_error);
    row.set("angle_degrees", whole.angle_degrees).set("amplitude_bias", whole.amplitude_bias);
    trials.push_back({value, ratio, whole.relative_error});
    if (best_trial(trials, request_.tolerance) != trials.size() - 1) return true;
    std::ranges::transform(branch.gradient, exact_.gradient, branch.gradient.begin(), std::minus<>());
    finding.exhibits = {
        image_of("gradient_error", Row(row).set("codec", ladder.method.codec), branch.gradient)};
    return true;
  };
  std::vector<Branch> branches = migrate(ladder, ladder.values, peers);
  for (size_t i = 0; i < branches.size(); ++i) measure(ladder.values[i], branches[i]);
  for (int pass = 0; pass < request_.refinements && ladder.method.codec != fewer_steps; ++pass) {
    const auto value = next_value(trials, request_.tolerance);
    if (!value || !measure(*value, migrate(ladder, {*value}, peers)[0])) break;
  }
  if (const auto best = best_trial(trials, request_.tolerance)) finding.rows[*best].set("best", "yes");
  return finding;
}

// The imaged cells of the vertical section through the sources.
Exhibit Study::image_of(const std::string& name, Row labels, const std::vector<float>& volume) const {
  const Survey& survey = migration_.survey();
  const Box& box = survey.imaged;
  const int64_t stride = request_.image_stride;
  const double cell = survey.scheme.cell;
  labels.set("top_m", double(box.begin.z) * cell)
      .set("left_m", double(box.begin.x) * cell)
      .set("pixel_m", double(stride) * cell);
  Exhibit image = {name,
                   labels,
                   {divide_up<uint64_t>(box.end.z - box.begin.z, stride),
                    divide_up<uint64_t>(box.end.x - box.begin.x, stride)},
                   {}};
  for (int64_t z = box.begin.z; z < box.end.z; z += stride) {
    for (int64_t x = box.begin.x; x < box.end.x; x += stride) {
      image.values.push_back(
          volume[solver::packed_index(request_.survey.extent, {z, survey.sources[0].y, x})]);
    }
  }
  return image;
}

}  // namespace undula::experiments
