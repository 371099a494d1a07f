// One line of progress on standard error, if that is a terminal. It is wiped when the meter goes.
#pragma once

#include <vector>

#include "core/progress.hpp"
#include "io/file.hpp"

namespace undula::cli {

class Meter {
 public:
  Meter();
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter() { wipe(); }

  io::Report report(const char* activity);
  // Also releases the mappings at every call, which is what keeps a large file out of memory.
  Progress progress(std::vector<const io::Mapping*> mappings);
  void wipe();
  // Prints a line that stays, also if standard error is no terminal.
  void note(const std::string& text);

 private:
  void show(const char* activity, double fraction);

  bool on_terminal_;
  std::string line_;
};

}  // namespace undula::cli
