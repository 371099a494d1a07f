// The fields of a run. Each is made once for all configs, and stays where it is used while memory lasts.
#pragma once

#include <list>
#include <map>

#include "experiments/fields/snapshots.hpp"

namespace undula::experiments {

struct Data {
  Array array;
  double rms = 0;
  int step = 0;  // of a snapshot
  std::string hash = {};
};

class FieldStore {
 public:
  // `backend` runs the solver. Snapshots from the CPU are kept as files; a GPU makes them as fast as a disk.
  FieldStore(api::Backend backend, int threads, const std::string& cache_folder);

  // Lets one run of the solver serve all the snapshots that the configs want.
  void announce(const Source& source);
  // Throws Absent for a data set that is missing, and for the device if there is none.
  Data get(const Source& source, bool on_device);

 private:
  std::optional<Data> recall(const std::string& key, bool on_device);
  void remember(const std::string& key, const Data& data);
  Data original(const Origin& origin, bool on_device);
  Data snapshot(const Origin& origin);

  api::Backend backend_;
  int threads_;
  SnapshotCache cache_;
  std::map<std::string, Origin> unsimulated_;
  std::list<std::pair<std::string, Data>> held_;  // the last used first
};

}  // namespace undula::experiments
