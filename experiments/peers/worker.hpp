// A worker is the Python process in which one peer runs, so that a crash or a hang fails only the row that
// caused it. python/worker.py is the other side, and describes the protocol.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "experiments/arrays/array.hpp"
#include "experiments/support/process.hpp"

namespace undula::experiments {

class Worker {
 public:
  struct Answer {
    uint64_t stream_bytes = 0;
    double seconds = 0;  // the time of the peer's own call
  };

  // `arguments` tell worker.py which peer to load. `packages` is what its Python needs, for a message.
  Worker(std::string name, std::vector<std::string> arguments, std::string packages)
      : name_(std::move(name)), arguments_(std::move(arguments)), packages_(std::move(packages)) {}

  // Limits each call to this many seconds.
  void set_timeout(double seconds) { timeout_ = seconds; }

  // The worker keeps the last stream, and `decode` reads that. Arrays are packed and in host memory. A call
  // starts the process if none is running, and throws Absent if the peer is not installed.
  Answer encode(const Array& input, double setting);
  Answer decode(const Array& output);

 private:
  void start();
  void send(const std::string& request);
  Answer receive_answer();
  void require(bool transferred);

  std::string name_;
  std::vector<std::string> arguments_;
  std::string packages_;
  double timeout_ = 600;
  std::unique_ptr<PythonProcess> process_;
};

// Returns the text of python/MODULE.py. The build writes these texts into the program, so a copy of it needs
// no files.
const char* bundled_source(std::string_view module);

}  // namespace undula::experiments
