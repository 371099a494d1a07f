#include "experiments/support/python.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "core/environment.hpp"
#include "experiments/support/files.hpp"

namespace undula::experiments {
namespace {

template <class Transfer>
bool transfer_all(size_t count, Transfer transfer) {
  for (size_t done = 0; done < count;) {
    const ssize_t moved = transfer(done);
    if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
    if (moved > 0) done += size_t(moved);
  }
  return true;
}

// ./reproduce and ./check install the packages there, not into the system's Python.
std::string interpreter() {
  const std::string own = home_folder() + "/.venv/bin/python";
  return environment("UNDULA_PYTHON", access(own.c_str(), X_OK) == 0 ? own : "python3");
}

}  // namespace

Python::Python(const std::vector<std::string>& arguments, bool connected) {
  std::vector<std::string> words = arguments;
  words.insert(words.begin(), interpreter());
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();

  // A pair of sockets, unlike a pipe, can be written without a SIGPIPE when the child has gone.
  int ends[2] = {-1, -1};
  if (connected && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (connected) {
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  }
  if (posix_spawnp(&process_, pointers[0], &actions, nullptr, pointers.data(), environ) != 0) process_ = -1;
  posix_spawn_file_actions_destroy(&actions);
  if (connected) close(ends[1]);
  socket_ = ends[0];
}

bool Python::send(const void* bytes, size_t count) const {
  return transfer_all(count, [&](size_t done) {
    return ::send(socket_, static_cast<const char*>(bytes) + done, count - done, MSG_NOSIGNAL);
  });
}

bool Python::receive(void* bytes, size_t count) const {
  return transfer_all(
      count, [&](size_t done) { return read(socket_, static_cast<char*>(bytes) + done, count - done); });
}

std::optional<std::string> Python::receive_line() const {
  std::string line;
  for (char letter = 0; receive(&letter, 1); line += letter) {
    if (letter == '\n') return line;
  }
  return {};
}

bool Python::wait() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
  int status = -1;
  if (process_ > 0) waitpid(std::exchange(process_, -1), &status, 0);
  return status == 0;
}

}  // namespace undula::experiments
