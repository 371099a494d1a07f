// Migrates one survey with each way of storing its forward field, and compares the gradients.
#pragma once

#include "experiments/imaging/migration.hpp"
#include "experiments/imaging/requests.hpp"

namespace undula::experiments {

// This stands in for a codec: it keeps raw snapshots, at the intervals that are its values.
constexpr std::string_view fewer_steps = "fewer-steps";

struct StudyRequest {
  SurveyRequest survey;
  api::Backend backend = api::Backend::cpu;
  int threads = 0;
  double tolerance = 0.01;        // the limit on the gradient's relative error
  bool limits_laplacian = false;  // whether that is the error after the Laplacian filter
  int refinements = 3;            // the most migrations that close in on the tolerance, for each codec
  int image_stride = 1;           // images keep one cell in this many, along each axis
};

class Study {
 public:
  // Simulates the data, and migrates them without compression.
  explicit Study(const StudyRequest& request);

  // Runs the adjoint test, and attaches images of the model and the uncompressed gradient.
  Result reference();
  // Gives a row for each value that yields new streams, and attaches images of the error of the best.
  Result compare(const Ladder& ladder, Peers& peers);

 private:
  // A trial is one migration with one of a codec's values.
  struct Trial {
    double value, ratio;
    double error;  // the one that the tolerance limits
  };
  // A comparison in progress has one row for each trial.
  struct Comparison {
    const Ladder& ladder;
    std::vector<Trial> trials = {};
    std::optional<size_t> best = {};  // the trial with the highest ratio within the tolerance
    Result result = {};
  };

  std::vector<Branch> migrate(const Ladder& ladder, const std::vector<double>& values, Peers& peers);
  bool add_trial(double value, const Branch& branch, Comparison& comparison) const;
  void refine(Comparison& comparison, Peers& peers);
  Attachment image_of(const std::string& name, Row labels, const std::vector<float>& volume) const;

  StudyRequest request_;
  Migration migration_;
  RawSnapshots snapshots_;
  Branch exact_;
  std::vector<float> exact_laplacian_;
};

}  // namespace undula::experiments
