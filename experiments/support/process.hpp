// Runs Python as a child process: $UNDULA_PYTHON, the one in the source tree's .venv, or else python3.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace undula::experiments {

class PythonProcess {
 public:
  // The arguments reach the child as they are, through no shell. With `connected`, `send` and `receive` reach
  // its standard input and output.
  PythonProcess(const std::vector<std::string>& arguments, bool connected);
  PythonProcess(const PythonProcess&) = delete;
  PythonProcess& operator=(const PythonProcess&) = delete;
  ~PythonProcess() { stop(); }

  bool started() const { return process_ > 0; }
  // Transfers fail once this many seconds from now have passed.
  void set_deadline(double seconds);
  bool is_overdue() const;

  // These return false, or nothing, if the child has gone or the deadline has passed.
  bool send(const void* bytes, size_t count) const;
  bool receive(void* bytes, size_t count) const;
  std::optional<std::string> receive_line() const;

  // Closes the connection and waits for the child to end. Returns its status as `waitpid` gives it, or -1 if
  // there is none.
  int wait();
  // Does the same, but sends SIGTERM after a second, and SIGKILL after another.
  int stop();

 private:
  bool await(short event) const;
  std::optional<int> wait_briefly();

  int process_ = -1, socket_ = -1;
  double deadline_ = 0;
};

}  // namespace undula::experiments
