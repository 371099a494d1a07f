#include "experiments/fields/store.hpp"

#include <unistd.h>

#include <set>

#include "experiments/fields/formulas.hpp"
#include "experiments/metrics/errors.hpp"
#include "experiments/support/machine.hpp"
#include "experiments/support/result.hpp"
#include "gpu/platform/runtime.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

// The rest of the memory is for a case's decoded field, stream and scratch.
uint64_t budget_bytes(bool on_device) {
  if (!on_device) return uint64_t(sysconf(_SC_PHYS_PAGES)) * uint64_t(sysconf(_SC_PAGESIZE)) / 4;
  static const uint64_t device_bytes = gpu::device_info().memory_bytes;
  return device_bytes / 3;
}

Array prepared(const Source& source, Array array) {
  const SampleType type = source.type.value_or(array.type);
  if (source.tile > 1 || type != array.type || source.amplitude != 1)
    array = gathered(array, source.tiled_shape(), type, source.amplitude);
  if (source.window) array = window_of(array, *source.window);
  return source.unit_rms ? scaled_to_unit_rms(array) : array;
}

}  // namespace

FieldStore::FieldStore(api::Backend backend, int threads, const std::string& cache_folder)
    : backend_(backend), threads_(threads), cache_(cache_folder) {}

void FieldStore::announce(const Source& source) {
  if (source.origin.type == Origin::Type::snapshot) unsimulated_.emplace(source.origin.key(), source.origin);
}

Data FieldStore::get(const Source& source, bool on_device) {
  if (on_device && !has_gpu()) throw Absent{why_no_gpu()};
  if (!source.origin.missing.empty()) throw Absent{source.origin.missing};
  if (const auto held = recall(source.key(), on_device)) return *held;
  Data data = original(source.origin, on_device);
  data.array = prepared(source, data.array);
  const Array samples = packed(data.array, on_device);
  data.rms = compare(samples, samples).rms();
  data.hash = hash_of(samples);
  remember(source.key(), data);
  return data;
}

std::optional<Data> FieldStore::recall(const std::string& key, bool on_device) {
  for (auto entry = held_.begin(); entry != held_.end(); ++entry) {
    if (entry->first != key || entry->second.array.on_device != on_device) continue;
    held_.splice(held_.begin(), held_, entry);
    return entry->second;
  }
  return {};
}

void FieldStore::remember(const std::string& key, const Data& data) {
  constexpr size_t most_entries = 256;
  const bool on_device = data.array.on_device;
  held_.emplace_front(key, data);
  if (held_.size() > most_entries) held_.pop_back();
  std::set<const void*> counted;
  uint64_t bytes = 0;
  held_.remove_if([&](const auto& entry) {
    const Array& array = entry.second.array;
    if (array.on_device != on_device) return false;
    if (counted.insert(array.storage.get()).second) bytes += array.span_bytes();
    return bytes > budget_bytes(on_device) && array.storage != data.array.storage;
  });
}

Data FieldStore::original(const Origin& origin, bool on_device) {
  const std::string key = origin.key();
  if (const auto held = recall(key, on_device)) return *held;
  std::optional<Data> data = recall(key, !on_device);
  if (!data) {
    if (origin.type == Origin::Type::snapshot) {
      data = snapshot(origin);
    } else {
      data = Data{origin.type == Origin::Type::file ? load_file(origin.path, origin.shape, origin.file_type)
                                                    : generate(origin)};
    }
    remember(key, *data);
    if (data->array.on_device == on_device) return *data;
  }
  data->array = moved(data->array, on_device);
  remember(key, *data);
  return *data;
}

Data FieldStore::snapshot(const Origin& origin) {
  unsimulated_.erase(origin.key());
  if (const auto cached = cache_.find(origin)) return {cached->array, 0, cached->step};
  std::vector<Origin> wanted = {origin};
  std::erase_if(unsimulated_, [&](const auto& entry) {
    const bool same_run = entry.second.simulation.key() == origin.simulation.key();
    if (same_run && !cache_.find(entry.second)) wanted.push_back(entry.second);
    return same_run;
  });
  Data first;
  simulate(wanted, backend_, threads_, [&](size_t position, const Snapshot& found) {
    if (!found.array.on_device) cache_.keep(wanted[position], found);
    const Data data = {found.array, 0, found.step};
    position == 0 ? void(first = data) : remember(wanted[position].key(), data);
  });
  return first;
}

}  // namespace undula::experiments
