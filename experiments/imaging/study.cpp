#include "experiments/imaging/study.hpp"

#include <algorithm>
#include <cmath>

#include "experiments/imaging/distortion.hpp"
#include "experiments/support/search.hpp"

namespace undula::experiments {
namespace {

// Rounding leaves under 1e-5. More than this means that the snapshots are too far apart to be a reference.
constexpr double adjoint_tolerance = 1e-3;

Box deeper_half(Box box) {
  box.begin.z = (box.begin.z + box.end.z) / 2;
  return box;
}

std::vector<float> difference(std::vector<float> image, const std::vector<float>& exact) {
  std::ranges::transform(image, exact, image.begin(), std::minus<>());
  return image;
}

}  // namespace

Study::Study(const StudyRequest& request)
    : request_(request),
      migration_(make_survey(request.survey),
                 request.backend == api::Backend::gpu ? solver::Device::gpu : solver::Device::cpu,
                 request.threads),
      exact_{keep_raw(snapshots_), request.survey.every} {
  migration_.migrate({&exact_, 1});
  exact_laplacian_ = laplacian_of(exact_.gradient, request.survey.extent);
}

Result Study::reference() {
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
           image_of("gradient", {}, exact_.gradient), image_of("laplacian", {}, exact_laplacian_)}};
}

std::vector<Branch> Study::migrate(const Ladder& ladder, const std::vector<double>& values, Peers& peers) {
  std::vector<Branch> branches;
  for (const double value : values) {
    if (ladder.method.codec == fewer_steps) {
      branches.push_back({keep_raw(snapshots_), int(value)});
    } else if (ladder.method.codec == store_method) {
      branches.push_back(
          {keep_in_store(ladder, value, request_.survey.steps / exact_.every, exact_.every), exact_.every});
    } else {
      branches.push_back(
          {keep_for_round_trip(ladder.at(value), migration_.solver(), snapshots_, peers), exact_.every});
    }
  }
  migration_.migrate(branches);
  return branches;
}

// Returns false if an earlier trial gave the same streams, as happens with codecs that round their setting.
bool Study::add_trial(double value, const Branch& branch, Comparison& comparison) const {
  const double ratio = double(exact_.stored_bytes) / double(branch.stored_bytes);
  // Two intervals may keep equally many snapshots, but not the same ones.
  const bool is_codec = comparison.ladder.method.codec != fewer_steps;
  if (is_codec && std::ranges::count(comparison.trials, ratio, &Trial::ratio) > 0) return false;
  const Triple extent = request_.survey.extent;
  const Box& box = migration_.survey().imaged;
  const std::vector<float> laplacian = laplacian_of(branch.gradient, extent);
  const Distortion whole = distortion_of(branch.gradient, exact_.gradient, extent, box);
  const Distortion deep = distortion_of(branch.gradient, exact_.gradient, extent, deeper_half(box));
  const Distortion filtered = distortion_of(laplacian, exact_laplacian_, extent, box);

  Row& row = comparison.result.rows.emplace_back(comparison.ladder.labels(value));
  row.set("ratio", ratio).set("stored_bytes", double(branch.stored_bytes));
  row.set("relative_error", whole.relative_error).set("laplacian_error", filtered.relative_error);
  row.set("deep_error", deep.relative_error).set("angle_degrees", whole.angle_degrees);
  row.set("amplitude_bias", whole.amplitude_bias);

  const double error = (request_.limits_laplacian ? filtered : whole).relative_error;
  const double best_ratio = comparison.best ? comparison.trials[*comparison.best].ratio : 0;
  if (error <= request_.tolerance && ratio > best_ratio) {
    comparison.best = comparison.trials.size();
    const Row labels = Row(row).set("codec", comparison.ladder.method.codec);
    comparison.result.attachments = {
        image_of("gradient_error", labels, difference(branch.gradient, exact_.gradient)),
        image_of("laplacian_error", labels, difference(laplacian, exact_laplacian_))};
  }
  comparison.trials.push_back({value, ratio, error});
  return true;
}

// Closes in on the tolerance, if two of the trials bracket it.
void Study::refine(Comparison& comparison, Peers& peers) {
  if (!comparison.best) return;
  const Trial within = comparison.trials[*comparison.best];
  std::optional<Trial> beyond;
  for (const Trial& trial : comparison.trials) {
    if (trial.ratio > within.ratio && (!beyond || trial.ratio < beyond->ratio)) beyond = trial;
  }
  if (!beyond || within.error == 0) return;

  // The search needs a setting with which the error rises, so an SNR becomes a relative error.
  const bool is_snr = comparison.ladder.key == "snr";
  SettingSearch search({.error = request_.tolerance, .precision = 0.01, .at_most = true});
  const auto add = [&](const Trial& trial) {
    search.add(is_snr ? std::pow(10, -trial.value / 20) : trial.value, trial.error);
  };
  add(*beyond);
  add(within);
  for (int pass = 0; pass < request_.refinements; ++pass) {
    const std::optional<double> setting = search.next();
    if (!setting) return;
    const double value = is_snr ? -20 * std::log10(*setting) : *setting;
    if (!add_trial(value, migrate(comparison.ladder, {value}, peers)[0], comparison)) return;
    add(comparison.trials.back());
  }
}

Result Study::compare(const Ladder& ladder, Peers& peers) {
  Comparison comparison = {ladder};
  const std::vector<Branch> branches = migrate(ladder, ladder.values, peers);
  for (size_t i = 0; i < branches.size(); ++i) add_trial(ladder.values[i], branches[i], comparison);
  if (ladder.method.codec != fewer_steps && ladder.key != "budget") refine(comparison, peers);
  if (comparison.best) comparison.result.rows[*comparison.best].set("best", "yes");
  return comparison.result;
}

// Cuts out the imaged cells of the vertical section through the sources.
Attachment Study::image_of(const std::string& name, Row labels, const std::vector<float>& volume) const {
  const Survey& survey = migration_.survey();
  const Box& box = survey.imaged;
  const int64_t stride = request_.image_stride;
  const double cell = survey.scheme.cell;
  labels.set("top_m", double(box.begin.z) * cell)
      .set("left_m", double(box.begin.x) * cell)
      .set("pixel_m", double(stride) * cell);
  Attachment image = {name,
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
