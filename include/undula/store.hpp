// The snapshot store with ownership and exceptions, for C++17 and later. store.h documents the fields and
// calls.
#pragma once

#include <string>

#include "store.h"
#include "undula.hpp"

namespace undula {
inline namespace v1 {

struct StoreOptions : undula_store_options {
  StoreOptions() : undula_store_options() { size = sizeof(undula_store_options); }
};

// `Sample` is float or double.
template <class Sample>
class Store {
  static_assert(std::is_same_v<Sample, float> || std::is_same_v<Sample, double>);
  static constexpr undula_type type = std::is_same_v<Sample, float> ? UNDULA_F32 : UNDULA_F64;

 public:
  // With an empty path there is no file.
  Store(const std::vector<uint64_t>& shape, const Options& options, const StoreOptions& store_options = {},
        const std::string& path = {}) {
    undula_store* store = nullptr;
    check(undula_store_create(&store, static_cast<int>(shape.size()), shape.data(), type,
                              path.empty() ? nullptr : path.c_str(), &options, &store_options));
    store_.reset(store);
  }

  static Store open(const std::string& path, const Options& options = {},
                    const StoreOptions& store_options = {}) {
    undula_store* handle = nullptr;
    check(undula_store_open(&handle, path.c_str(), &options, &store_options));
    Store store;
    store.store_.reset(handle);
    if (store.inspect().type != type)
      throw Error(UNDULA_ERROR_ARGUMENT, "the file's sample type is not the store's");
    return store;
  }

  undula_store* get() const { return store_.get(); }
  uint64_t size() const { return undula_store_count(get()); }

  Info inspect() {
    Info info;
    check(undula_store_inspect(get(), &info));
    return info;
  }

  void append(const Sample* snapshot, const Call& call = {}) {
    check(undula_store_append(get(), snapshot, &call));
  }
  void read(uint64_t index, Sample* array, const Call& call = {}) {
    check(undula_store_read(get(), index, array, &call));
  }

  void correlate(uint64_t index, const Sample* other, const int64_t* other_strides, Sample* image,
                 double weight = 1, const Call& call = {}) {
    check(undula_store_correlate(get(), index, other, other_strides, image, weight, &call));
  }

  void flush() { check(undula_store_flush(get())); }
  // The destructor closes the store too, but cannot report a failure.
  void close() { check(undula_store_close(store_.release())); }

 private:
  Store() = default;

  struct Close {
    void operator()(undula_store* store) const { undula_store_close(store); }
  };
  std::unique_ptr<undula_store, Close> store_;
};

}  // namespace v1
}  // namespace undula
