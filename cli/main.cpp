#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <new>

#include "cli/arguments.hpp"
#include "core/failure.hpp"
#include "io/file.hpp"

namespace undula::cli {
namespace {

enum ExitStatus : int { done = 0, bad_data = 1, bad_usage = 2 };

// Dying of the signal, not exiting, tells a shell loop to stop too.
void on_interrupt(int signal) {
  io::remove_unfinished_outputs();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// This is how a mapped file reports an error.
void on_bus_error(int /*signal*/) {
  constexpr std::string_view message = "undula: a file shrank while in use, or its disk is full or failing\n";
  io::remove_unfinished_outputs();
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(bad_data);
}

void handle_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU}) {
    if (std::signal(signal, on_interrupt) == SIG_IGN) std::signal(signal, SIG_IGN);  // as under nohup
  }
  std::signal(SIGBUS, on_bus_error);
  std::signal(SIGXFSZ, SIG_IGN);  // the write then fails, with a reason
}

int complain(const char* cause, ExitStatus status) {
  std::fprintf(stderr, "undula: %s\n", cause);
  return status;
}

int program(int count, const char* const* words) {
  handle_signals();
  try {
    const Arguments arguments = parse_arguments(count, words);
    if (arguments.command != nullptr) arguments.command(arguments);
  } catch (const Failure& failure) {
    return complain(failure.what(), failure.fault() == Fault::argument ? bad_usage : bad_data);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", bad_data);
  } catch (const std::exception& error) {
    return complain(error.what(), bad_data);
  }
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return done;
  return complain("cannot write to standard output", bad_data);
}

}  // namespace
}  // namespace undula::cli

int main(int count, char** words) { return undula::cli::program(count, words); }
