// Migrates one survey with each way of storing its forward field, and compares the gradients.
#pragma once

#include "experiments/imaging/migration.hpp"
#include "experiments/imaging/requests.hpp"

namespace undula::experiments {

// Keeps raw snapshots, at the intervals that are its values.
constexpr std::string_view fewer_steps = "fewer-steps";

struct StudyRequest {
  SurveyRequest survey;
  api::Backend backend = api::Backend::cpu;
  int threads = 0;
  double tolerance = 0.01;  // of the gradient's relative error
  int refinements = 3;      // further migrations that close in on the tolerance, at most, for each codec
  int image_stride = 1;     // images keep one cell in this many, along each axis
};

class Study {
 public:
  // Simulates the data, and migrates them without compression.
  explicit Study(const StudyRequest& request);

  // The adjoint test, and images of the model and the uncompressed gradient.
  Finding reference();
  // A row for each value tried, and an image of the error of the best.
  Finding compare(const Ladder& ladder, Peers& peers);

 private:
  std::vector<Branch> migrate(const Ladder& ladder, const std::vector<double>& values, Peers& peers);
  Exhibit image_of(const std::string& name, Row labels, const std::vector<float>& volume) const;

  StudyRequest request_;
  Migration migration_;
  RawSnapshots snapshots_;
  Branch exact_;
};

}  // namespace undula::experiments
