#include <algorithm>

#include "experiments/imaging/imaging.hpp"
#include "experiments/imaging/saver.hpp"
#include "experiments/imaging/snapshots.hpp"
#include "experiments/metrics/timing.hpp"
#include "experiments/solver/benchmark.hpp"
#include "experiments/support/machine.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::experiments {
namespace {

struct CostRequest {
  Simulation simulation;
  int first_step = 0, snapshots = 4, repeats = 3;
  std::vector<int> intervals = {};
  std::vector<Ladder> ladders = {};
};

// A candidate is one row of the table, while it is measured.
struct Candidate {
  Row row;
  std::shared_ptr<Saver> saver;  // null for the solver alone
  int every;
  std::vector<double> step_seconds = {};
  uint64_t stored_bytes = 0;  // of the last snapshot of each repeat
};

CostRequest read_request(const Node& config, const Context& context) {
  const Node& simulation = config.required("simulation");
  simulation.allow({"model", "shape", "cell", "frequency", "first_step"});
  CostRequest request = {read_simulation(simulation, context.folder, 16)};
  request.first_step =
      simulation["first_step"].integer_or(solver::late_step(request.simulation.extent), 1, 1000000);
  request.snapshots = config["snapshots"].integer_or(request.snapshots, 1, 10000);
  request.repeats = config["repeats"].integer_or(request.repeats, 1, 1000);
  for (const Node& every : config.required("every").items())
    request.intervals.push_back(every.integer(1, 1000));
  if (request.intervals.empty()) config["every"].refuse("expected at least one interval");
  for (const Node& entry : config.required("sweep").items()) {
    request.ladders.push_back(read_ladder(entry, api::Backend::gpu, context, {{host_copy}}));
  }
  return request;
}

double rms_of(const solver::Solver& solver) {
  const solver::FieldView field = solver.field();
  Method method = {"auto", {}};
  method.options.backend = api::Backend::gpu;
  return Plan<float>(field.shape, public_options(method)).rms(field.data, call_for_field(field, solver));
}

// Steps and bounds are given for a field of unit RMS, as in the other benchmarks.
void enter(const Ladder& ladder, double rms, const CostRequest& request, solver::Solver& solver, Peers& peers,
           std::vector<Candidate>& candidates) {
  const double unit = ladder.key == "step" || ladder.key == "max_error" ? rms : 1;
  for (const double value : ladder.values) {
    for (const int queues : {1, 2}) {
      const std::shared_ptr<Saver> saver = make_saver(ladder, value * unit, queues == 2, solver, peers);
      saver->save_and_advance(1);  // loads the kernels
      saver->stored_bytes();
      for (const int every : request.intervals) {
        const Row row = Row().set("codec", ladder.method.codec).set(ladder.labels(value));
        candidates.push_back({Row(row).set("streams", queues).set("every", every), saver, every});
      }
    }
  }
}

void time_once(Candidate& candidate, int snapshots, solver::Solver& solver) {
  gpu::Event start, end;
  start.record(solver.queue());
  for (int i = 0; i < snapshots; ++i) {
    candidate.saver ? candidate.saver->save_and_advance(candidate.every) : solver.advance(candidate.every);
  }
  if (candidate.saver) candidate.saver->join();
  end.record(solver.queue());
  candidate.step_seconds.push_back(end.seconds_since(start) / (snapshots * candidate.every));
  if (candidate.saver) candidate.stored_bytes += candidate.saver->stored_bytes();
}

Row row_of(const Candidate& candidate, double alone, const CostRequest& request) {
  const double seconds = median(candidate.step_seconds);
  Row row = candidate.row;
  row.set("step_ms", 1e3 * seconds).set("overhead", seconds / alone - 1).set("device", device_name(true));
  if (!candidate.saver) return row;
  const auto raw_bytes =
      double(solver::cell_count(request.simulation.extent) * sizeof(float) * request.repeats);
  return row.set("snapshot_ms", 1e3 * (seconds - alone) * candidate.every)
      .set("ratio", raw_bytes / double(candidate.stored_bytes));
}

// The candidates take turns, so that all see much the same wavefield and the same clocks.
Result measure(const CostRequest& request, Peers& peers) {
  const auto solver =
      solver::start_benchmark(request.simulation.setup, request.simulation.extent, solver::Device::gpu);
  solver->advance(request.first_step);
  const double rms = rms_of(*solver);
  std::vector<Candidate> candidates = {
      {Row().set("codec", "none"), nullptr, std::ranges::max(request.intervals)}};
  Result result;
  for (const Ladder& ladder : request.ladders) {
    try {
      enter(ladder, rms, request, *solver, peers, candidates);
    } catch (const Absent& absent) {
      result.rows.push_back(
          Row().set("codec", ladder.method.codec).set("status", "absent").set("note", absent.reason));
    }
  }
  for (int repeat = 0; repeat < request.repeats; ++repeat) {
    for (Candidate& candidate : candidates) time_once(candidate, request.snapshots, *solver);
  }
  for (const Candidate& candidate : candidates) {
    result.rows.push_back(row_of(candidate, median(candidates[0].step_seconds), request));
    result.rows.back().set("first_step", request.first_step).set("last_step", solver->step());
  }
  return result;
}

}  // namespace

std::vector<Case> plan_snapshot_cost(const Node& config, const Context& context) {
  const CostRequest request = read_request(config, context);
  return {guarded_case(request.simulation, labels_of(request.simulation, api::Backend::gpu),
                       [request, peers = context.peers] { return measure(request, *peers); })};
}

}  // namespace undula::experiments
