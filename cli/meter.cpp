#include "cli/meter.hpp"

#include <unistd.h>

#include <cstdio>

namespace undula::cli {
namespace {

const char* activity_of(Pass pass) {
  if (pass == Pass::energy) return "measuring";
  if (pass == Pass::search) return "searching";
  return pass == Pass::encode ? "compressing" : "decompressing";
}

}  // namespace

Meter::Meter() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

io::Report Meter::report(const char* activity) {
  return [this, activity](double fraction) { show(activity, fraction); };
}

Progress Meter::progress(std::vector<const io::Mapping*> mappings) {
  return [this, mappings = std::move(mappings)](Pass pass, uint32_t done, uint32_t blocks) {
    for (const io::Mapping* mapping : mappings) mapping->release();
    show(activity_of(pass), double(done) / max(blocks, 1U));
  };
}

void Meter::show(const char* activity, double fraction) {
  const std::string line = activity + (" " + std::to_string(int(100 * fraction))) + "%";
  if (!on_terminal_ || line == line_) return;
  std::fprintf(stderr, "\r%-*s", int(line_.size()), line.c_str());
  line_ = line;
}

void Meter::note(const std::string& text) {
  wipe();
  std::fprintf(stderr, "undula: note: %s\n", text.c_str());
}

void Meter::wipe() {
  if (!line_.empty()) std::fprintf(stderr, "\r%*s\r", int(line_.size()), "");
  line_.clear();
}

}  // namespace undula::cli
