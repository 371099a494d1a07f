// The HDF5 library that loaded the plugin.
//
// A process may hold several: h5py's wheel brings its own, which no other library can link. Identifiers of
// one mean nothing to another, so the plugin links none and looks its few functions up in the one that calls
// it. The declarations are those of HDF5 1.10 and later.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace undula::hdf5 {

using Id = int64_t;  // hid_t

constexpr int float_class = 1;            // H5T_FLOAT
constexpr int big_endian_order = 1;       // H5T_ORDER_BE; H5T_ORDER_LE is 0
constexpr int users_fill_value = 2;       // H5D_FILL_VALUE_USER_DEFINED
constexpr unsigned reverse_flag = 0x100;  // H5Z_FLAG_REVERSE

// H5Z_class2_t
struct FilterClass {
  int version, id;
  unsigned encoder_present, decoder_present;
  const char* name;
  int (*can_apply)(Id properties, Id type, Id space);
  int (*set_local)(Id properties, Id type, Id space);
  size_t (*filter)(unsigned flags, size_t count, const unsigned* values, size_t bytes, size_t* capacity,
                   void** buffer);
};

class Host {
 public:
  // `caller` is an address in the library's code.
  explicit Host(const void* caller);
  ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  // For functions whose negative result is an error. The arguments have exactly the function's types.
  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    const Result result = reinterpret_cast<Result (*)(Arguments...)>(require(name))(arguments...);
    if (int64_t(result) < 0) fail(std::string(name) + " failed");
    return result;
  }

  // Puts the message on HDF5's error stack.
  void report(const char* message) const noexcept;

 private:
  void* find(const char* name) const noexcept;
  void* require(const char* name) const;
  [[noreturn]] static void fail(const std::string& message);

  void* library_ = nullptr;  // null: the program's own symbols lead to the same library
};

}  // namespace undula::hdf5
