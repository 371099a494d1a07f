#include "experiments/fields/simulation.hpp"

#include <algorithm>
#include <cmath>

#include "experiments/fields/velocity_file.hpp"
#include "experiments/metrics/errors.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

void take_model(solver::Model model, Simulation& simulation) {
  solver::Setup& setup = simulation.setup;
  setup.model = model.name;
  setup.fastest_velocity = std::ranges::max(model.velocity);
  const Array velocities =
      view_of(model.velocity.data(), {1, {model.velocity.size()}}, SampleType::f32, false);
  simulation.model_hash =
      hash_of(velocities) + "-" + std::to_string(model.extent.z) + "-" + std::to_string(model.extent.y);
  setup.own_model = std::make_shared<const solver::Model>(std::move(model));
}

void take_overthrust(const Node& name, Simulation& simulation) {
  simulation.setup.model = "overthrust";
  const std::string path = solver::find_data_file("models/overthrust_vp.npy");
  if (path.empty()) {
    simulation.missing =
        "the Overthrust model is not under UNDULA_DATA; run `python3 data/fetch.py overthrust`";
    return;
  }
  take_model(name.with_place([&] { return read_velocities("overthrust", path, {}, true); }), simulation);
}

void read_model(const Node& entry, const std::string& folder, Simulation& simulation) {
  const Node& model = entry["model"];
  if (model.type == Node::Type::map || model.value.find_first_of("./") != std::string::npos) {
    take_model(read_velocity_file(model, folder), simulation);
    return;
  }
  entry.required("shape");
  const Names names = {"auto", "marmousi", "layered", "overthrust"};
  const std::string_view name = names[model ? model.choice(names) : 0];
  if (name == "overthrust") {
    take_overthrust(model, simulation);
  } else {
    simulation.setup.model = (model ? model : entry).with_place([&] { return solver::resolve_model(name); });
  }
}

// Without a shape, a model from a file is simulated on its own grid.
Triple read_extent(const Node& entry, const solver::Model* own_model, int least_side) {
  const bool own_grid = own_model != nullptr && !entry["shape"];
  const Node& node = own_grid ? entry["model"] : entry.required("shape");
  const Shape shape = own_grid ? Shape() : node.shape();
  const std::vector<uint64_t> sides =
      own_grid ? solver::shape_of(own_model->extent) : std::vector(shape.extent, shape.extent + shape.axes);
  const Triple extent = node.with_place([&] { return solver::extent_of(sides); });
  if (solver::shortest_side(extent) < least_side)
    node.refuse("every side needs at least " + std::to_string(least_side) + " cells");
  if (own_model != nullptr && solver::rank_of(own_model->extent) > solver::rank_of(extent))
    node.refuse("a 3D model needs a shape of three sides");
  return extent;
}

// A grid that cannot carry the wavelet gives a field of noise, whose ratios would mean nothing.
void check_wavelength(const Node& entry, const solver::Setup& setup) {
  constexpr double water = 1500, fewest_cells = 3, most_cells = 10000;
  const double slowest = setup.own_model ? std::ranges::min(setup.own_model->velocity) : water;
  const double cells = slowest / setup.frequency / setup.cell;
  if (cells >= fewest_cells && cells <= most_cells) return;
  entry.refuse("at " + io::number_text(std::round(slowest)) + " m/s a wave of " +
               io::number_text(setup.frequency) + " Hz is " + io::number_text(std::round(100 * cells) / 100) +
               " cells long, but must be 3 to 10000; change 'cell' (in metres) or 'frequency'");
}

}  // namespace

Shape Simulation::shape() const {
  const std::vector<uint64_t> sides = solver::shape_of(extent);
  Shape result = {int(sides.size())};
  std::ranges::copy(sides, result.extent);
  return result;
}

std::string Simulation::key() const {
  return shape_text(shape()) + "-" + (setup.own_model ? model_hash : setup.model) + "-" +
         io::number_text(setup.cell) + "-" + io::number_text(setup.frequency);
}

Row Simulation::labels() const {
  Row row = Row().set("model", setup.model).set("cell_m", setup.cell).set("frequency_hz", setup.frequency);
  return row.set("dt_ms", 1e3 * setup.scheme().time_step);
}

Simulation read_simulation(const Node& entry, const std::string& folder, int least_side) {
  Simulation simulation;
  read_model(entry, folder, simulation);
  solver::Setup& setup = simulation.setup;
  if (entry["cell"]) setup.cell = entry["cell"].positive();
  if (entry["frequency"]) setup.frequency = entry["frequency"].positive();
  if (simulation.missing.empty()) check_wavelength(entry, setup);
  simulation.extent = read_extent(entry, setup.own_model.get(), least_side);
  return simulation;
}

}  // namespace undula::experiments
