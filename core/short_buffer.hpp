#pragma once

#include <cstdint>

#include "core/failure.hpp"

namespace undula {

// A stream does not fit its buffer. The caller can try again with one of `needed_bytes`.
class ShortBuffer : public Failure {
 public:
  explicit ShortBuffer(uint64_t needed_bytes)
      : Failure(Fault::capacity,
                "the stream needs " + std::to_string(needed_bytes) + " bytes, more than its buffer holds"),
        needed_bytes_(needed_bytes) {}
  uint64_t needed_bytes() const { return needed_bytes_; }

 private:
  uint64_t needed_bytes_;
};

}  // namespace undula
