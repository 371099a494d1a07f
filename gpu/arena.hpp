// Lays out several arrays in one allocation of device memory.
#pragma once

#include "core/portable.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::gpu {

class Arena {
 public:
  // Calls lay_out(arena) twice: first to add up the sizes, and then to place the arrays in the new buffer.
  template <class LayOut>
  static Buffer allocate(LayOut lay_out) {
    Arena counting(nullptr);
    lay_out(counting);
    Buffer buffer(counting.used_);
    Arena placing(buffer.data());
    lay_out(placing);
    return buffer;
  }

  // Every array is aligned to 256 bytes.
  template <class T>
  void place(T*& array, size_t count) {
    array = reinterpret_cast<T*>(start_ + used_);
    used_ += divide_up<size_t>(count * sizeof(T), 256) * 256;
  }

 private:
  explicit Arena(void* memory) : start_(reinterpret_cast<uintptr_t>(memory)) {}

  uintptr_t start_;
  size_t used_ = 0;
};

}  // namespace undula::gpu
