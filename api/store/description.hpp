// What a store holds and how it codes it. A file repeats this in every record, so that appending can go on.
#pragma once

#include "api/options.hpp"

namespace undula::store {

// A store as people ask for it. An opened store reads only the backend, the threads and the two limits.
struct Request {
  api::Options coding;
  bool has_quality = true;  // a budget needs none
  uint64_t budget = 0, count = 0;
  int group = 0;  // 0: chosen from the shape
  std::string path = {};
  std::optional<uint64_t> memory = {}, device_memory = {};  // empty: the default
};

struct Description {
  Shape shape;  // of one snapshot
  SampleType type;
  Codec codec;
  std::optional<Transform> transform;
  int rank;
  Quality quality;
  double value;
  uint32_t group;  // the most snapshots in one stream
  uint64_t budget, count;

  // Throws for a request that makes no sense.
  static Description of(const Shape& shape, SampleType type, const Request& request);

  // A stream has time as its first axis, also if it holds one snapshot.
  Shape stream_shape(uint64_t snapshots) const;
  uint64_t snapshot_bytes() const { return sample_count(shape) * sample_bytes(type); }
  // What a record of this many snapshots takes if they are all zero.
  uint64_t empty_record_bytes(uint64_t snapshots) const;
  // `machine` gives the backend and the threads.
  api::Options options(const api::Options& machine) const;
};

}  // namespace undula::store
