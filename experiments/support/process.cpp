#include "experiments/support/process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "core/environment.hpp"
#include "experiments/support/files.hpp"
#include "experiments/support/machine.hpp"

namespace undula::experiments {
namespace {

template <class Transfer>
bool transfer_all(size_t count, Transfer transfer) {
  for (size_t done = 0; done < count;) {
    const ssize_t moved = transfer(done);
    if (moved == 0 || (moved < 0 && errno != EINTR && errno != EAGAIN)) return false;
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

PythonProcess::PythonProcess(const std::vector<std::string>& arguments, bool connected) {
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

void PythonProcess::set_deadline(double seconds) { deadline_ = seconds_now() + seconds; }

bool PythonProcess::is_overdue() const { return seconds_now() >= deadline_; }

bool PythonProcess::await(short event) const {
  while (socket_ >= 0 && !is_overdue()) {
    pollfd request = {socket_, event, 0};
    const double milliseconds = std::clamp(1e3 * (deadline_ - seconds_now()), 1.0, 1e6);
    if (poll(&request, 1, int(milliseconds)) > 0) return true;
  }
  return false;
}

bool PythonProcess::send(const void* bytes, size_t count) const {
  return transfer_all(count, [&](size_t done) {
    const char* rest = static_cast<const char*>(bytes) + done;
    return await(POLLOUT) ? ::send(socket_, rest, count - done, MSG_NOSIGNAL | MSG_DONTWAIT) : 0;
  });
}

bool PythonProcess::receive(void* bytes, size_t count) const {
  return transfer_all(count, [&](size_t done) {
    return await(POLLIN) ? recv(socket_, static_cast<char*>(bytes) + done, count - done, MSG_DONTWAIT) : 0;
  });
}

std::optional<std::string> PythonProcess::receive_line() const {
  std::string line;
  for (char letter = 0; receive(&letter, 1); line += letter) {
    if (letter == '\n') return line;
  }
  return {};
}

int PythonProcess::wait() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
  int status = -1;
  if (process_ > 0) waitpid(std::exchange(process_, -1), &status, 0);
  return status;
}

std::optional<int> PythonProcess::wait_briefly() {
  constexpr int looks = 200, microseconds_between = 5000;
  for (int look = 0, status = 0; look < looks; ++look) {
    if (waitpid(process_, &status, WNOHANG) != 0) {
      process_ = -1;
      return status;
    }
    usleep(microseconds_between);
  }
  return {};
}

int PythonProcess::stop() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
  if (!started()) return -1;
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (const std::optional<int> status = wait_briefly()) return *status;
    kill(process_, signal);
  }
  return wait();
}

}  // namespace undula::experiments
