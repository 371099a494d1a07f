#include "experiments/imaging/migration.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "experiments/solver/benchmark.hpp"

namespace undula::experiments {
namespace {

using solver::Traces;

// Samples before the start of a trace and after its end are zero.
float second_difference(const Traces& traces, int64_t step, size_t point) {
  const auto at = [&](int64_t n) {
    const auto index = size_t(n) * traces.points.size() + point;
    return n >= 0 && index < traces.samples.size() ? traces.samples[index] : 0;
  };
  return (at(step + 1) - at(step)) - (at(step) - at(step - 1));
}

// The residual fades over its last tenth, because a trace that is cut off would inject every frequency.
Traces tapered_residual(Traces simulated, const Traces& observed) {
  const size_t steps = simulated.steps(), points = simulated.points.size();
  for (size_t step = 0; step < steps; ++step) {
    const double left = min(10 * double(steps - step) / double(steps), 1.0);
    const auto weight = float(std::pow(std::sin(std::numbers::pi / 2 * left), 2));
    for (size_t i = step * points; i < (step + 1) * points; ++i) {
      simulated.samples[i] = weight * (simulated.samples[i] - observed.samples[i]);
    }
  }
  return simulated;
}

// After j steps of these sources, the field is w(steps + 1 - j).
Traces adjoint_sources(const Traces& residual) {
  Traces sources = {residual.points, {}};
  sources.samples.reserve(residual.samples.size());
  for (auto step = int64_t(residual.steps()); step > 0; --step) {
    for (size_t point = 0; point < residual.points.size(); ++point) {
      sources.samples.push_back(second_difference(residual, step, point));
    }
  }
  return sources;
}

// Gives what a change of m at the points of `incident` radiates, to first order.
Traces scattering_sources(const Traces& incident, const std::vector<float>& change) {
  Traces sources = {incident.points, {}};
  for (int64_t step = 0; step < int64_t(incident.steps()); ++step) {
    for (size_t point = 0; point < change.size(); ++point) {
      sources.samples.push_back(-change[point] * second_difference(incident, step - 1, point));
    }
  }
  return sources;
}

// Picks eight to sixteen points along each axis, where the box has room.
std::vector<Triple> spaced_points_in(const Box& box) {
  const auto pitch = [](int64_t length) { return max<int64_t>(length / 8, 1); };
  std::vector<Triple> points;
  for (int64_t z = box.begin.z; z < box.end.z; z += pitch(box.end.z - box.begin.z)) {
    for (int64_t y = box.begin.y; y < box.end.y; y += pitch(box.end.y - box.begin.y)) {
      for (int64_t x = box.begin.x; x < box.end.x; x += pitch(box.end.x - box.begin.x))
        points.push_back({z, y, x});
    }
  }
  return points;
}

double dot(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(), std::multiplies<double>());
}

}  // namespace

Migration::Migration(Survey survey, solver::Device device, int threads)
    : survey_(std::move(survey)),
      solver_(solver::make_solver(survey_.background, survey_.scheme, device, threads)) {
  const auto earth = solver::make_solver(survey_.truth, survey_.scheme, device, threads);
  for (size_t shot = 0; shot < survey_.sources.size(); ++shot) {
    residuals_.push_back(tapered_residual(record(*solver_, wavelet(shot), survey_.receivers),
                                          record(*earth, wavelet(shot), survey_.receivers)));
    adjoint_shots_.push_back({adjoint_sources(residuals_.back())});
  }
}

Traces Migration::wavelet(size_t shot) const {
  return solver::ricker_sources({survey_.sources[shot]}, survey_.request.setup.frequency,
                                survey_.scheme.time_step);
}

Traces Migration::record(solver::Solver& solver, const Traces& sources,
                         const std::vector<Triple>& receivers) const {
  solver.start({sources, receivers, survey_.request.steps});
  solver.advance(survey_.request.steps);
  return solver.recorded();
}

void Migration::run_forward(size_t shot, std::span<Branch> branches) {
  solver_->start({wavelet(shot)});
  for (int step = 1; step <= survey_.request.steps; ++step) {
    solver_->advance(1);
    for (const Branch& branch : branches) {
      if (step % branch.every == 0) branch.snapshots->save(*solver_);
    }
  }
}

void Migration::run_backward(size_t shot, std::span<Branch> branches, std::span<const Array> images) {
  solver_->start(adjoint_shots_[shot]);
  for (int step = survey_.request.steps; step > 0; --step) {
    solver_->advance(1);
    for (size_t i = 0; i < branches.size(); ++i) {
      if (step % branches[i].every != 0) continue;
      branches[i].snapshots->correlate(step, *solver_, -float(branches[i].every),
                                       static_cast<float*>(images[i].data));
    }
  }
  for (Branch& branch : branches) branch.stored_bytes += branch.snapshots->end_shot();
  solver_->wait();
}

void Migration::migrate(std::span<Branch> branches) {
  std::vector<Array> images;
  for (Branch& branch : branches) {
    const Array& image = images.emplace_back(new_field(*solver_));
    branch.gradient.assign(image.count(), 0);
    copy_bytes(image.data, image.on_device, branch.gradient.data(), false, image.bytes());
  }
  for (size_t shot = 0; shot < survey_.sources.size(); ++shot) {
    run_forward(shot, branches);
    run_backward(shot, branches, images);
  }
  for (size_t i = 0; i < branches.size(); ++i) {
    copy_bytes(branches[i].gradient.data(), false, images[i].data, images[i].on_device, images[i].bytes());
  }
}

AdjointTest Migration::test_adjoint(const std::vector<float>& gradient) {
  const std::vector<Triple> points = spaced_points_in(survey_.imaged);
  std::vector<float> change;
  change.reserve(points.size());
  for (const Triple at : points) change.push_back(gradient[solver::packed_index(survey_.request.extent, at)]);
  // The change has unit length, which keeps the scattered field far above the solver's cut-off.
  const double length = std::sqrt(dot(change, change));
  for (float& value : change) value = float(value / length);
  AdjointTest test = {0, length};
  for (size_t shot = 0; shot < survey_.sources.size(); ++shot) {
    const Traces sources = scattering_sources(record(*solver_, wavelet(shot), points), change);
    test.in_data += dot(record(*solver_, sources, survey_.receivers).samples, residuals_[shot].samples);
  }
  return test;
}

}  // namespace undula::experiments
