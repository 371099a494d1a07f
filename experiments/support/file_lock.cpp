#include "experiments/support/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/failure.hpp"

namespace undula::experiments {

FileLock::FileLock(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw Failure(Fault::io, "cannot write " + path + ": " + std::strerror(errno));
  // Some cluster file systems have no locks. That is no reason to refuse the work.
  const bool taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // The last holder may have removed the file after it was opened here, and a lock on that would exclude no
  // one.
  struct stat status = {};
  const bool removed = fstat(descriptor_, &status) == 0 && status.st_nlink == 0;
  held_ = !taken && !removed;
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace undula::experiments
