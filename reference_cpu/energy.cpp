#include "reference_cpu/energy.hpp"

#include <memory>

#include "reference_cpu/block_io.hpp"

namespace undula::reference {
namespace {

template <class Sample>
Energy energy(const Field& field, uint32_t block) {
  const auto samples = std::make_unique_for_overwrite<Cube<Sample>>();
  const BlockShape shape(field.grid, block);
  load_block(field, shape, *samples);
  uint64_t count = shape.sample_count();
  const double sum = sum_of_squares([&](int z, int y, int x) -> double {
    const Sample sample = samples->at[z][y][x];
    if (is_finite(sample)) return sample;
    --count;
    return 0;
  });
  return {sum, count};
}

}  // namespace

Energy block_energy(const Field& field, uint32_t block) {
  return field.type == SampleType::f32 ? energy<float>(field, block) : energy<double>(field, block);
}

}  // namespace undula::reference
