// What the files of this folder share about system calls.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/failure.hpp"

namespace undula::io {

[[noreturn]] inline void fail(const char* action, const std::string& name, int error = errno) {
  throw Failure(Fault::io,
                std::string("cannot ") + action + " " + name + ": " + std::generic_category().message(error));
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  int number() const { return number_; }

 private:
  int number_;
};

}  // namespace undula::io
