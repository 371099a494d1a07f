#pragma once

#include <stdexcept>
#include <string>

namespace undula {

// The numbers are those of `undula_status` in the C interface.
enum class Fault {
  argument = 1,  // the request makes no sense
  unsupported,   // this codec, backend or build cannot do it; the message says which can
  corrupt,       // a damaged stream or file
  capacity,      // the output does not fit its buffer
  device,        // no GPU, or the GPU runtime failed
  memory,
  io,
};

// The one exception of the internals. The message names the cause, in words for the user.
class Failure : public std::runtime_error {
 public:
  Failure(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

[[noreturn]] inline void damaged(const std::string& how) {
  throw Failure(Fault::corrupt, "the stream is damaged: " + how);
}

// A stream that uses a format version, a codec or a block kind that this release lacks is not damaged.
class LaterFormat : public Failure {
 public:
  explicit LaterFormat(const std::string& unknown_part)
      : Failure(Fault::unsupported,
                "the stream was written by a later Undula: this release does not know " + unknown_part) {}
};

inline void require(bool holds, const std::string& otherwise) {
  if (!holds) throw Failure(Fault::argument, otherwise);
}

}  // namespace undula
