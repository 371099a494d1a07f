#include "experiments/solver/model.hpp"

#include <cmath>
#include <fstream>
#include <numbers>

#include "core/environment.hpp"
#include "core/failure.hpp"
#include "experiments/solver/section.hpp"

namespace undula::solver {
namespace {

// A grid covers this part of a section, and in 3D the part slides this far along y.
constexpr double first_column = 200, last_column = 1300, largest_shift = 160;

// This must agree with default_folder in data/fetch.py.
std::string fetched_folder() {
  const std::string cache = environment("XDG_CACHE_HOME");
  return (cache.empty() ? environment("HOME") + "/.cache" : cache) + "/undula/data";
}

void fill_plane(const Section& section, int64_t z, Model& model) {
  const Triple extent = model.extent;
  const double depth = double(z) * (Section::depths - 1) / double(extent.z - 1);
  const double columns_per_cell = (last_column - first_column) / double(extent.x - 1);
  for (int64_t y = 0; y < extent.y; ++y) {
    const double shift = largest_shift * std::sin(2 * std::numbers::pi * double(y) / double(extent.y));
    float* row = &model.velocity[packed_index(extent, {z, y, 0})];
    for (int64_t x = 0; x < extent.x; ++x) {
      row[x] = section.at(first_column + shift + double(x) * columns_per_cell, depth);
    }
  }
}

struct Position {
  double z, y, x;
};

// Interpolates along each axis. The position is in samples, inside the model.
float velocity_at(const Model& model, Position at) {
  const Triple extent = model.extent, corner = {int64_t(at.z), int64_t(at.y), int64_t(at.x)};
  const auto along_x = [&](int64_t z, int64_t y) {
    const float* row = &model.velocity[packed_index(extent, {min(z, extent.z - 1), min(y, extent.y - 1), 0})];
    return std::lerp(row[corner.x], row[min(corner.x + 1, extent.x - 1)], float(at.x - double(corner.x)));
  };
  const auto along_y = [&](int64_t z) {
    return std::lerp(along_x(z, corner.y), along_x(z, corner.y + 1), float(at.y - double(corner.y)));
  };
  return std::lerp(along_y(corner.z), along_y(corner.z + 1), float(at.z - double(corner.z)));
}

// Maps a cell of an axis to a position among a model's samples, so that the ends of both meet.
double stretch(int64_t cell, int64_t cells, int64_t samples) {
  return cells == 1 ? 0 : double(cell) * double(samples - 1) / double(cells - 1);
}

}  // namespace

Triple extent_of(const std::vector<uint64_t>& shape) {
  if (shape.size() != 2 && shape.size() != 3) {
    throw Failure(Fault::argument, "a simulation has 2 or 3 axes, not " + std::to_string(shape.size()));
  }
  for (const uint64_t length : shape) {
    if (length >= 16 && length <= 65536) continue;
    throw Failure(Fault::argument,
                  "a simulation's sides are 16 to 65536 cells, not " + std::to_string(length));
  }
  return {int64_t(shape.front()), shape.size() == 3 ? int64_t(shape[1]) : 1, int64_t(shape.back())};
}

std::vector<uint64_t> shape_of(Triple extent) {
  if (rank_of(extent) == 2) return {uint64_t(extent.z), uint64_t(extent.x)};
  return {uint64_t(extent.z), uint64_t(extent.y), uint64_t(extent.x)};
}

std::string find_data_file(const std::string& name) {
  for (const std::string& folder : {environment("UNDULA_DATA"), fetched_folder()}) {
    std::string path = folder + "/" + name;
    if (!folder.empty() && std::ifstream(path)) return path;
  }
  return "";
}

std::string find_marmousi() { return find_data_file("models/marmousi_vp.f32"); }

std::string resolve_model(std::string_view name) {
  if (name == "layered") return "layered";
  if (name != "auto" && name != "marmousi") {
    throw Failure(Fault::argument, "unknown velocity model '" + std::string(name) +
                                       "'; the models are auto, marmousi and layered");
  }
  if (!find_marmousi().empty()) return "marmousi";
  if (name == "auto") return "layered";
  throw Failure(Fault::io, "models/marmousi_vp.f32 is neither under UNDULA_DATA nor under " +
                               fetched_folder() +
                               "; run `python3 data/fetch.py marmousi`, or use the model 'layered'");
}

Model make_model(std::string_view name, Triple extent) {
  Model model = {resolve_model(name), extent_of(shape_of(extent)), {}};
  const Section section = model.name == "marmousi" ? read_marmousi(find_marmousi()) : layered_section();
  model.velocity.resize(cell_count(extent));
#pragma omp parallel for
  for (int64_t z = 0; z < extent.z; ++z) fill_plane(section, z, model);
  return model;
}

Model stretched(const Model& model, Triple extent) {
  // A sliding section leaves this share of its width free on each side, and slides by as much.
  const double margin = rank_of(model.extent) < rank_of(extent) ? 0.1 : 0;
  const auto width = double(model.extent.x - 1);
  Model result = {model.name, extent, std::vector<float>(cell_count(extent))};
#pragma omp parallel for
  for (int64_t z = 0; z < extent.z; ++z) {
    for (int64_t y = 0; y < extent.y; ++y) {
      const double left =
          margin * width * (1 + std::sin(2 * std::numbers::pi * double(y) / double(extent.y)));
      Position at = {stretch(z, extent.z, model.extent.z), stretch(y, extent.y, model.extent.y), 0};
      for (int64_t x = 0; x < extent.x; ++x) {
        at.x = left + (1 - 2 * margin) * stretch(x, extent.x, model.extent.x);
        result.velocity[packed_index(extent, {z, y, x})] = velocity_at(model, at);
      }
    }
  }
  return result;
}

}  // namespace undula::solver
