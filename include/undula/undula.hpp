// The C interface with ownership and exceptions, for C++17 and later. undula.h documents the fields and
// calls.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "undula.h"

namespace undula {
// These types grow with the C structs, so code built against different versions must not share them.
inline namespace v1 {

class Error : public std::runtime_error {
 public:
  Error(undula_status status, const char* message) : std::runtime_error(message), status_(status) {}
  undula_status status() const { return status_; }

 private:
  undula_status status_;
};

inline void check(undula_status status) {
  if (status != UNDULA_OK) throw Error(status, undula_error_message());
}

struct Options : undula_options {
  Options() : undula_options() { size = sizeof(undula_options); }
  Options(undula_quality kind, double amount) : Options() {
    quality = kind;
    value = amount;
  }
};

struct Call : undula_call {
  Call() : undula_call() { size = sizeof(undula_call); }
};

struct Info : undula_info {
  Info() : undula_info() { size = sizeof(undula_info); }
};

inline Info inspect(const void* stream, std::size_t bytes) {
  Info info;
  check(undula_inspect(stream, bytes, &info));
  return info;
}

// `Sample` is float or double.
template <class Sample>
class Plan {
  static_assert(std::is_same_v<Sample, float> || std::is_same_v<Sample, double>);
  static constexpr undula_type type = std::is_same_v<Sample, float> ? UNDULA_F32 : UNDULA_F64;

 public:
  Plan(const std::vector<uint64_t>& shape, const Options& options) {
    undula_plan* plan = nullptr;
    check(undula_plan_create(&plan, static_cast<int>(shape.size()), shape.data(), type, &options));
    plan_.reset(plan);
  }

  // Only decompresses.
  explicit Plan(const Info& info, const Options& options = {}) {
    if (info.type != type) throw Error(UNDULA_ERROR_ARGUMENT, "the stream's sample type is not the plan's");
    undula_plan* plan = nullptr;
    check(undula_plan_create_decoder(&plan, &info, &options));
    plan_.reset(plan);
  }

  undula_plan* get() const { return plan_.get(); }
  std::size_t max_stream_bytes() const { return undula_max_stream_bytes(get()); }

  std::size_t compress(const Sample* array, void* stream, std::size_t capacity, const Call& call = {}) {
    std::size_t bytes = 0;
    check(undula_compress(get(), array, stream, capacity, &bytes, &call));
    return bytes;
  }

  std::vector<std::byte> compress(const Sample* array, const Call& call = {}) {
    // Uninitialized, so only the pages that the stream reaches are touched.
    const std::unique_ptr<std::byte[]> room(new std::byte[max_stream_bytes()]);
    return {room.get(), room.get() + compress(array, room.get(), max_stream_bytes(), call)};
  }

  void decompress(const void* stream, std::size_t bytes, Sample* array, const Call& call = {}) {
    check(undula_decompress(get(), stream, bytes, array, &call));
  }

  double rms(const Sample* array, const Call& call = {}) {
    double value = 0;
    check(undula_rms(get(), array, &value, &call));
    return value;
  }

  void compress_async(const Sample* array, void* stream, std::size_t capacity, const Call& call = {}) {
    check(undula_compress_async(get(), array, stream, capacity, &call));
  }

  void decompress_async(const void* stream, std::size_t bytes, Sample* array, const Call& call = {}) {
    check(undula_decompress_async(get(), stream, bytes, array, &call));
  }

  void rms_async(const Sample* array, double* device_rms, const Call& call = {}) {
    check(undula_rms_async(get(), array, device_rms, &call));
  }

  std::size_t wait() {
    std::size_t bytes = 0;
    check(undula_wait(get(), &bytes));
    return bytes;
  }

 private:
  struct Destroy {
    void operator()(undula_plan* plan) const { undula_plan_destroy(plan); }
  };
  std::unique_ptr<undula_plan, Destroy> plan_;
};

}  // namespace v1
}  // namespace undula
