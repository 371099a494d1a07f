#include "experiments/imaging/survey.hpp"

#include <algorithm>

#include "core/failure.hpp"

namespace undula::experiments {
namespace {

constexpr int64_t tow_depth = 2;  // cells

// Takes a running mean along one axis, whose edge samples are repeated outwards.
void blur_axis(std::vector<float>& samples, int64_t length, int64_t stride, int reach) {
  const std::vector<float> input = samples;
#pragma omp parallel for collapse(2)
  for (int64_t outer = 0; outer < int64_t(samples.size()); outer += length * stride) {
    for (int64_t inner = 0; inner < stride; ++inner) {
      const auto at = [&](int64_t i) { return outer + inner + clamp<int64_t>(i, 0, length - 1) * stride; };
      double sum = 0;
      for (int i = -reach; i <= reach; ++i) sum += input[at(i)];
      for (int64_t i = 0; i < length; ++i) {
        samples[at(i)] = float(sum / (2 * reach + 1));
        sum += double(input[at(i + reach + 1)]) - input[at(i - reach)];
      }
    }
  }
}

// Blurs the slowness, which keeps travel times. The known layer stays as it is, so the direct wave leaves no
// residual.
solver::Model smoothed(const solver::Model& truth, int reach, int64_t sea_floor) {
  const Triple extent = truth.extent;
  solver::Model model = truth;
  for (float& value : model.velocity) value = 1 / value;
  for (int pass = 0; pass < 3; ++pass) {  // three running means are close to a Gaussian
    blur_axis(model.velocity, extent.x, 1, reach);
    if (extent.y > 1) blur_axis(model.velocity, extent.y, extent.x, reach);
    blur_axis(model.velocity, extent.z, extent.y * extent.x, reach);
  }
  for (float& value : model.velocity) value = 1 / value;
  std::copy_n(truth.velocity.begin(), sea_floor * extent.y * extent.x, model.velocity.begin());
  return model;
}

// The top of the model is taken as known, and is not imaged. At sea that is the water. On land, where the
// sources lie in rock, it is an overburden of fixed depth, which keeps their singularities out of the image.
int64_t known_depth(const solver::Model& model, int64_t deepest) {
  constexpr int64_t overburden = 10;
  const auto differs = [&](float velocity) { return velocity != model.velocity.front(); };
  const int64_t water = (std::ranges::find_if(model.velocity, differs) - model.velocity.begin()) /
                        (model.extent.y * model.extent.x);
  if (water >= deepest) throw Failure(Fault::argument, "the model has no reflector above the sponge");
  return water > tow_depth ? water : overburden;
}

}  // namespace

Survey make_survey(const SurveyRequest& request) {
  Survey survey = {request, request.setup.scheme(), request.setup.model_on(request.extent), {}, {}, {}, {}};
  const Triple extent = request.extent;
  const bool volume = solver::rank_of(extent) == 3;
  const int64_t sponge = survey.scheme.sponge, sponge_y = volume ? sponge : 0;
  const Box box = {{known_depth(survey.truth, extent.z - sponge), sponge_y, sponge},
                   {extent.z - sponge, extent.y - sponge_y, extent.x - sponge}};
  survey.imaged = box;
  survey.background = smoothed(survey.truth, request.smoothing, box.begin.z);
  for (int64_t shot = 0; shot < request.shots; ++shot) {
    const int64_t x = box.begin.x + (box.end.x - box.begin.x) * (2 * shot + 1) / (2 * int64_t(request.shots));
    survey.sources.push_back({tow_depth, extent.y / 2, x});
  }
  const int64_t spacing = volume ? 2 : 1;
  for (int64_t y = box.begin.y; y < box.end.y; y += spacing) {
    for (int64_t x = box.begin.x; x < box.end.x; x += spacing) survey.receivers.push_back({tow_depth, y, x});
  }
  return survey;
}

}  // namespace undula::experiments
