// Times a whole forward run with its snapshots in each layer of a store, and the ways of reading them back.
#include <unistd.h>

#include <chrono>
#include <filesystem>

#include "experiments/imaging/imaging.hpp"
#include "experiments/imaging/snapshots.hpp"
#include "experiments/metrics/timing.hpp"
#include "experiments/solver/benchmark.hpp"
#include "experiments/support/machine.hpp"

namespace undula::experiments {
namespace {

struct StoreCostRequest {
  Simulation simulation;
  Method method;
  int steps, every, repeats;
};

// The file lies in $TMPDIR, which thus names the disk that is measured.
struct TemporaryPath {
  std::string name =
      std::filesystem::temp_directory_path() / ("undula-store-cost-" + std::to_string(getpid()));
  TemporaryPath() = default;
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath() { unlink(name.c_str()); }
};

class StoreCost {
 public:
  explicit StoreCost(const StoreCostRequest& request)
      : request_(request),
        on_device_(request.method.options.backend == api::Backend::gpu),
        solver_(solver::start_benchmark(request.simulation.setup, request.simulation.extent,
                                        on_device_ ? solver::Device::gpu : solver::Device::cpu,
                                        request.method.options.threads)),
        snapshot_(new_field(*solver_)),
        image_(new_field(*solver_)) {
    fill_bytes(image_, 0);
  }

  // The layers take turns, so that all see the same clocks. The first round only warms up.
  Result measure() {
    std::vector<std::string> layers = {"none", "host", "disk"};
    if (on_device_) layers.insert(layers.begin() + 1, "device");
    std::map<std::string, Runs> runs;
    for (int round = 0; round <= request_.repeats; ++round) {
      if (round == 1) runs.clear();
      for (const std::string& layer : layers) run(layer, runs[layer]);
    }
    Result result;
    for (const std::string& layer : layers) result.rows.push_back(row_of(layer, runs[layer], runs["none"]));
    Store<float> store = new_store(layers[1]);
    forward(&store);
    if (snapshot_.shape.axes == 3) {
      const int early = solver::early_step(request_.simulation.extent) / request_.every - 1;
      result.rows.push_back(correlation_row("early", store, clamp(early, 0, count() - 1)));
      result.rows.push_back(correlation_row("late", store, count() - 1));
    }
    result.rows.push_back(append_row(layers[1]));
    for (Row& row : result.rows) row.set("device", device_name(on_device_));
    return result;
  }

 private:
  struct Runs {
    std::vector<double> forward, backward;
    double ratio = 1;
  };

  int count() const { return request_.steps / request_.every; }

  template <class Work>
  double seconds_of(const Work& work) const {
    solver_->wait();
    const auto start = std::chrono::steady_clock::now();
    work();
    solver_->wait();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  Store<float> new_store(const std::string& layer) const {
    StoreOptions limits;
    if (layer == "host") limits.device_memory = 1;
    return {solver_->field().shape, public_options(request_.method), limits,
            layer == "disk" ? file_.name : ""};
  }

  void append(Store<float>& store) const {
    const solver::FieldView field = solver_->field();
    store.append(field.data, call_for_field(field, *solver_));
  }

  void correlate(Store<float>& store, int index) const {
    const solver::FieldView field = solver_->field();
    store.correlate(index, field.data, field.strides.data(), static_cast<float*>(image_.data), 1,
                    packed_call());
  }

  Call packed_call() const {
    Call call;
    call.gpu_stream = solver_->queue();
    return call;
  }

  // Its time includes all that the store allocates, and its flush.
  double forward(Store<float>* store) {
    solver_->start(solver::benchmark_shot(request_.simulation.extent, request_.simulation.setup));
    return seconds_of([&] {
      for (int index = 0; index < count(); ++index) {
        solver_->advance(request_.every);
        if (store != nullptr) append(*store);
      }
      if (store != nullptr) store->flush();
    });
  }

  // The solver simply runs on, in place of an adjoint one.
  void run(const std::string& layer, Runs& runs) {
    if (layer == "none") return runs.forward.push_back(forward(nullptr));
    Store<float> store = new_store(layer);
    runs.forward.push_back(forward(&store));
    runs.ratio = double(snapshot_.bytes()) * count() / double(store.inspect().stream_bytes);
    runs.backward.push_back(seconds_of([&] {
      for (int index = count() - 1; index >= 0; --index) {
        solver_->advance(request_.every);
        correlate(store, index);
      }
    }));
  }

  static Row row_of(const std::string& layer, const Runs& runs, const Runs& alone) {
    Row row = Row().set("variant", layer).set("seconds", median(runs.forward));
    if (runs.backward.empty()) return row;
    return row.set("ratio", runs.ratio)
        .set("overhead", median(runs.forward) / median(alone.forward) - 1)
        .set("backward_overhead", median(runs.backward) / median(alone.forward) - 1);
  }

  // Returns the time of one call, among calls that are made back to back.
  template <class Work>
  double seconds_per_call(int calls, const Work& work) const {
    std::vector<double> seconds;
    for (int repeat = 0; repeat <= request_.repeats; ++repeat) {
      const double all = seconds_of([&] {
        for (int call = 0; call < calls; ++call) work();
      });
      if (repeat > 0) seconds.push_back(all / calls);
    }
    return median(seconds);
  }

  Row correlation_row(const char* name, Store<float>& store, int index) const {
    constexpr int calls = 8;
    auto* const samples = static_cast<float*>(snapshot_.data);
    const double fused = seconds_per_call(calls, [&] { correlate(store, index); });
    const double separate = seconds_per_call(calls, [&] {
      store.read(index, samples, packed_call());
      solver_->correlate(samples, 1, static_cast<float*>(image_.data));
    });
    return Row()
        .set("variant", std::string("correlate ") + name)
        .set("call_us", 1e6 * fused)
        .set("speed_up", separate / fused);
  }

  Row append_row(const std::string& layer) const {
    Store<float> store = new_store(layer);
    const int calls = snapshot_.shape.axes == 3 ? 16 : 512;
    return Row().set("variant", "append").set("call_us", 1e6 * seconds_per_call(calls, [&] {
                                                           append(store);
                                                         }));
  }

  const StoreCostRequest& request_;
  bool on_device_;
  std::unique_ptr<solver::Solver> solver_;
  Array snapshot_, image_;
  TemporaryPath file_;
};

}  // namespace

std::vector<Case> plan_store_cost(const Node& config, const Context& context) {
  const Node& node = config.required("simulation");
  node.allow({"model", "shape", "cell", "frequency", "steps"});
  const Simulation simulation = read_simulation(node, context.folder, 16);
  const int steps = node["steps"].integer_or(solver::late_step(simulation.extent), 1, 1000000);
  StoreCostRequest request = {simulation,
                              {"ans", {}},
                              steps,
                              config["every"].integer_or(min(8, steps), 1, steps),
                              config["repeats"].integer_or(3, 1, 1000)};
  request.method.options.backend = read_backend(config, context);
  request.method.options.threads = context.threads;
  request.method.options.quality = Quality::scale;
  request.method.options.value = config["scale"] ? config["scale"].positive() : 0.03;
  const Row labels = labels_of(simulation, request.method.options.backend)
                         .set("codec", store_method)
                         .set("every", request.every);
  return {guarded_case(simulation, labels, [request] { return StoreCost(request).measure(); })};
}

}  // namespace undula::experiments
