// A Python interpreter as a child process: $UNDULA_PYTHON, that of the source tree's .venv, or else python3.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace undula::experiments {

class Python {
 public:
  // With `connected`, `send` and `receive` reach the child's standard input and output.
  Python(const std::vector<std::string>& arguments, bool connected);
  Python(const Python&) = delete;
  Python& operator=(const Python&) = delete;
  ~Python() { wait(); }

  // These are false, or empty, once the child has gone or if it never started.
  bool send(const void* bytes, size_t count) const;
  bool receive(void* bytes, size_t count) const;
  std::optional<std::string> receive_line() const;
  // Whether the child ended well.
  bool wait();

 private:
  int process_ = -1, socket_ = -1;
};

}  // namespace undula::experiments
