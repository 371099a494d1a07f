#include "experiments/imaging/imaging.hpp"
#include "experiments/imaging/study.hpp"

namespace undula::experiments {
namespace {

SurveyRequest read_survey(const Node& node) {
  node.allow({"model", "shape", "shots", "steps", "every", "smoothing"});
  SurveyRequest survey = {read_model(node["model"]), read_extent(node.required("shape"), least_survey_side)};
  survey.shots = node["shots"].integer_or(survey.shots, 1, 1000);
  survey.steps = node["steps"].integer_or(survey.steps, 100, 1000000);
  survey.every = node["every"].integer_or(survey.every, 1, survey.steps);
  survey.smoothing = node["smoothing"].integer_or(survey.smoothing, 1, least_survey_side);
  return survey;
}

StudyRequest read_study(const Node& config, const Context& context) {
  StudyRequest study = {read_survey(config.required("survey")), context.backend, context.threads};
  if (config["backend"]) {
    constexpr api::Backend backends[] = {api::Backend::reference, api::Backend::cpu, api::Backend::gpu};
    study.backend = backends[config["backend"].choice({"reference", "cpu", "gpu"})];
  }
  if (config["tolerance"]) study.tolerance = config["tolerance"].positive();
  if (const Node& limited = config["tolerance_of"])
    study.limits_laplacian = limited.choice({"relative_error", "laplacian_error"}) == 1;
  study.refinements = config["refinements"].integer_or(study.refinements, 0, 20);
  study.image_stride = config["image_stride"].integer_or(study.image_stride, 1, 8);
  return study;
}

}  // namespace

std::vector<Case> plan_imaging(const Node& config, const Context& context) {
  const StudyRequest request = read_study(config, context);
  // The first case that runs makes the study, and the others share it.
  const auto study = [request, made = std::make_shared<std::optional<Study>>()]() -> Study& {
    return *made ? **made : made->emplace(request);
  };
  Row labels = labels_of(request.survey.model, request.survey.extent, request.backend);
  labels.set("shots", request.survey.shots).set("tolerance", request.tolerance);
  std::vector<Case> cases = {
      guarded_case(labels.set("codec", "none").set("variant", ""), [study] { return study().reference(); })};
  for (const Node& entry : config.required("sweep").items()) {
    const Ladder ladder = read_ladder(entry, request.backend, request.threads, {fewer_steps, {"every"}});
    for (const Node& every : entry["every"].items()) every.integer(1, request.survey.steps);
    cases.push_back(
        guarded_case(labels.set("codec", ladder.method.codec).set("variant", ladder.variant()),
                     [study, ladder, peers = context.peers] { return study().compare(ladder, *peers); }));
  }
  return cases;
}

}  // namespace undula::experiments
