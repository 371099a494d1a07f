#include "experiments/fields/velocity_file.hpp"

#include <algorithm>

#include "api/options.hpp"
#include "experiments/arrays/array.hpp"
#include "experiments/support/files.hpp"

namespace undula::experiments {
namespace {

// Moves the last axis to the front, by its stride.
Array with_last_axis_first(Array array) {
  const int last = array.shape.axes - 1;
  std::rotate(array.shape.extent, array.shape.extent + last, array.shape.extent + last + 1);
  std::rotate(array.strides.begin(), array.strides.begin() + last, array.strides.begin() + last + 1);
  return array;
}

void convert_to_metres_per_second(std::vector<float>& velocities, const std::string& path) {
  const auto unusable =
      std::ranges::count_if(velocities, [](float value) { return !is_finite(value) || value <= 0; });
  if (unusable > 0)
    throw Failure(Fault::argument,
                  path + " has " + std::to_string(unusable) + " velocities that are not positive and finite");
  if (std::ranges::max(velocities) >= 20) return;
  for (float& velocity : velocities) velocity *= 1000;
}

}  // namespace

solver::Model read_velocities(const std::string& name, const std::string& path, const io::Expected& expected,
                              bool depth_is_last) {
  const io::Array file = io::read_array(path, expected);
  const Shape shape = without_unit_axes(file.shape);
  if ((shape.axes != 2 && shape.axes != 3) || sample_count(shape) == 0)
    throw Failure(Fault::argument,
                  "a velocity model has 2 or 3 axes, but " + path + " is " + shape_text(file.shape));
  const Array stored = view_of(file.data, shape, file.type, false);
  const Array ordered = depth_is_last ? with_last_axis_first(stored) : stored;
  const Array samples = gathered(ordered, ordered.shape, SampleType::f32);
  const auto* first = static_cast<const float*>(samples.data);
  const uint64_t* sides = samples.shape.extent;
  const Triple extent = {int64_t(sides[0]), shape.axes == 3 ? int64_t(sides[1]) : 1,
                         int64_t(sides[shape.axes - 1])};
  solver::Model model = {name, extent, {first, first + samples.count()}};
  convert_to_metres_per_second(model.velocity, path);
  return model;
}

solver::Model read_velocity_file(const Node& model, const std::string& folder) {
  if (model.type == Node::Type::map) model.allow({"file", "depth_axis", "shape", "dtype"});
  const Node& file = model.type == Node::Type::map ? model.required("file") : model;
  const std::string path = path_from(folder, file.text());
  // The traces of seismic formats run down. An array or a raw file could lie either way.
  const io::Format format = io::format_of(path);
  if (!model["depth_axis"] && (format == io::Format::npy || format == io::Format::raw)) {
    model.refuse("the file does not say which axis is depth; write {file: " + file.text() +
                 ", depth_axis: first}, or 'last' if depth varies fastest");
  }
  const bool depth_is_last = !model["depth_axis"] || model["depth_axis"].choice({"first", "last"}) == 1;
  io::Expected expected;
  if (model["shape"]) expected.shape = model["shape"].shape();
  const std::string dtype = model["dtype"].text_or("");
  return file.with_place([&] {
    if (!dtype.empty()) expected.type = api::parse_sample_type(dtype);
    return read_velocities(stem_of(path), path, expected, depth_is_last);
  });
}

}  // namespace undula::experiments
