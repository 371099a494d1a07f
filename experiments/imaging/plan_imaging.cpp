#include "experiments/imaging/imaging.hpp"
#include "experiments/imaging/study.hpp"

namespace undula::experiments {
namespace {

SurveyRequest read_survey(const Node& node, const Simulation& simulation) {
  SurveyRequest survey = {simulation.setup, simulation.extent};
  survey.shots = node["shots"].integer_or(survey.shots, 1, 1000);
  survey.steps = node["steps"].integer_or(survey.steps, 100, 1000000);
  survey.every = node["every"].integer_or(survey.every, 1, survey.steps);
  survey.smoothing = node["smoothing"].integer_or(survey.smoothing, 1, least_survey_side);
  return survey;
}

StudyRequest read_study(const Node& config, const Simulation& simulation, const Context& context) {
  StudyRequest study = {read_survey(config["survey"], simulation), read_backend(config, context),
                        context.threads};
  if (config["tolerance"]) study.tolerance = config["tolerance"].positive();
  if (const Node& limited = config["tolerance_of"])
    study.limits_laplacian = limited.choice({"relative_error", "laplacian_error"}) == 1;
  study.refinements = config["refinements"].integer_or(study.refinements, 0, 20);
  study.image_stride = config["image_stride"].integer_or(study.image_stride, 1, 8);
  return study;
}

}  // namespace

std::vector<Case> plan_imaging(const Node& config, const Context& context) {
  const Node& survey = config.required("survey");
  survey.allow({"model", "shape", "cell", "frequency", "shots", "steps", "every", "smoothing"});
  const Simulation simulation = read_simulation(survey, context.folder, least_survey_side);
  const StudyRequest request = read_study(config, simulation, context);
  // The first case that runs makes the study, and the others share it.
  const auto study = [request, made = std::make_shared<std::optional<Study>>()]() -> Study& {
    return *made ? **made : made->emplace(request);
  };
  Row labels = labels_of(simulation, request.backend);
  labels.set("shots", request.survey.shots).set("tolerance", request.tolerance);
  std::vector<Case> cases = {guarded_case(simulation, labels.set("codec", "none").set("variant", ""),
                                          [study] { return study().reference(); })};
  for (const Node& entry : config.required("sweep").items()) {
    const Ladder ladder = read_ladder(
        entry, request.backend, context,
        {{fewer_steps, {"every"}}, {store_method, {"scale", "step", "snr", "max_error", "ratio", "budget"}}});
    for (const Node& every : entry["every"].items()) every.integer(1, request.survey.steps);
    cases.push_back(
        guarded_case(simulation, labels.set("codec", ladder.method.codec).set("variant", ladder.variant()),
                     [study, ladder, peers = context.peers] { return study().compare(ladder, *peers); }));
    cases.back().stamp += context.peers->stamp(ladder.method.codec);
  }
  return cases;
}

}  // namespace undula::experiments
