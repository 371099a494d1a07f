// An advisory lock on a file, which the system releases however the process ends.
#pragma once

#include <string>

namespace undula::experiments {

class FileLock {
 public:
  // Creates the file if it is missing, and does not wait for the lock. The holder may remove the file.
  explicit FileLock(const std::string& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  bool is_held() const { return held_; }

 private:
  int descriptor_;
  bool held_;
};

}  // namespace undula::experiments
