// Snapshots of the benchmark wavefield, at unit RMS.
#pragma once

#include <functional>

#include "api/options.hpp"
#include "experiments/arrays/array.hpp"
#include "experiments/fields/source.hpp"

namespace undula::experiments {

struct Snapshot {
  Array array;
  int step = 0;
};

// Makes the snapshots of one simulation, in one run of the solver that stops at the last of them. `deliver`
// gets each with its position in `wanted`. A snapshot that a `zline` ratio picks is the nearest to where the
// ratio first falls below that one.
void simulate(const std::vector<Origin>& wanted, api::Backend backend, int threads,
              const std::function<void(size_t, const Snapshot&)>& deliver);

// The cache keeps snapshots as files, whose names change whenever the solver or the model gives other
// numbers.
class SnapshotCache {
 public:
  explicit SnapshotCache(std::string folder) : folder_(std::move(folder)) {}

  std::optional<Snapshot> find(const Origin& origin) const;
  void keep(const Origin& origin, const Snapshot& snapshot) const;

 private:
  std::string path_of(const Origin& origin) const;

  std::string folder_;
};

// Returns a file's samples, in host memory.
Array load_file(const std::string& path, const std::optional<Shape>& shape, std::optional<SampleType> type);
Array scaled_to_unit_rms(const Array& array);

}  // namespace undula::experiments
