// A survey over a velocity model, and the smooth model that migrates it.
#pragma once

#include "experiments/solver/setup.hpp"

namespace undula::experiments {

struct SurveyRequest {
  solver::Setup setup;
  Triple extent = {};
  int shots = 1;
  int steps = 2000;   // of each shot
  int every = 8;      // steps between the snapshots of the uncompressed run
  int smoothing = 4;  // cells; about the standard deviation of the blur
};

// A box is half-open, and in cells.
struct Box {
  Triple begin, end;
};

struct Survey {
  SurveyRequest request;
  solver::Scheme scheme;
  solver::Model truth, background;
  std::vector<Triple> sources, receivers;  // one source to a shot; every shot has all the receivers
  Box imaged;                              // under the water or the overburden, and clear of the sponge
};

// This is the least side that leaves something to image inside the sponge.
constexpr int least_survey_side = 64;

Survey make_survey(const SurveyRequest& request);

}  // namespace undula::experiments
