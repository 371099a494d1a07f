#include "io/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>
#include <climits>
#include <cstdlib>

#include "io/system.hpp"
#include "io/text.hpp"

namespace undula::io {
namespace {

constexpr mode_t new_file_mode = 0666;  // before the umask
constexpr int max_draft_attempts = 1000;

// The names of the drafts that are being written, for a signal handler to read.
std::atomic<const char*> drafts[16];

void replace_draft(const char* old_name, const char* new_name) {
  for (auto& slot : drafts) {
    const char* expected = old_name;
    if (slot.compare_exchange_strong(expected, new_name)) return;
  }
}

// Renaming replaces whatever has the name, so a link is followed and a device is refused.
std::string target_of(const std::string& path) {
  struct stat status = {};
  if (path.empty()) throw Failure(Fault::argument, "the output path is empty");
  if (stat(path.c_str(), &status) != 0) return path;
  if (S_ISDIR(status.st_mode)) fail("write", path, EISDIR);
  if (!S_ISREG(status.st_mode))
    throw Failure(Fault::io, "cannot write " + path + ": it is not a regular file");
  char resolved[PATH_MAX];
  if (access(path.c_str(), W_OK) != 0 || realpath(path.c_str(), resolved) == nullptr) fail("write", path);
  return resolved;
}

// A file without a name vanishes however the process ends. It gets one later through /proc.
int open_nameless(const std::string& folder) {
  if (!file_exists("/proc/self/fd")) return -1;
  return open((folder + ".").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, new_file_mode);
}

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), target_(target_of(path_)), descriptor_(open_nameless(folder_of(target_))) {
  if (descriptor_ >= 0) return;
  name_draft([this](const char* name) {
    descriptor_ = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, new_file_mode);
    return descriptor_ >= 0;
  });
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
  forget_draft();
}

void OutputFile::name_draft(const std::function<bool(const char*)>& create) {
  for (int attempt = 0; draft_.empty(); ++attempt) {
    const std::string name =
        folder_of(target_) + ".undula-" + std::to_string(getpid()) + "-" + std::to_string(attempt);
    if (create(name.c_str())) {
      draft_ = name;
    } else if (errno != EEXIST || attempt == max_draft_attempts) {
      fail("write", path_);
    }
  }
  replace_draft(nullptr, draft_.c_str());
}

void OutputFile::forget_draft() {
  replace_draft(draft_.c_str(), nullptr);
  draft_.clear();
}

void OutputFile::write_at(uint64_t offset, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), off_t(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail("write", path_);
    bytes = bytes.subspan(size_t(written));
    offset += uint64_t(written);
  }
  size_ = max(size_, offset);
}

void OutputFile::truncate(uint64_t size) {
  if (ftruncate(descriptor_, off_t(size)) != 0) fail("write", path_);
  size_ = size;
}

// A store to a mapping cannot report a full disk, so the room is taken first.
Mapping OutputFile::map(uint64_t extra) {
  const int error = extra == 0 ? 0 : posix_fallocate(descriptor_, off_t(size_), off_t(extra));
  if (error != 0) fail("write", path_, error);
  size_ += extra;
  return {descriptor_, size_, PROT_READ | PROT_WRITE, path_};
}

void OutputFile::commit() {
  struct stat older = {};
  if (stat(target_.c_str(), &older) == 0) fchmod(descriptor_, older.st_mode & ACCESSPERMS);
  // Network file systems report a full disk or quota only here.
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail("write", path_);
  if (draft_.empty()) {
    const std::string self = "/proc/self/fd/" + std::to_string(descriptor_);
    name_draft([&](const char* name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (rename(draft_.c_str(), target_.c_str()) != 0) fail("write", path_);
  forget_draft();
}

void remove_unfinished_outputs() {
  for (const auto& slot : drafts) {
    if (const char* name = slot.load()) unlink(name);
  }
}

void write_file(const std::string& path, Bytes bytes) {
  OutputFile file(path);
  file.append(bytes);
  file.commit();
}

void refuse_same_file(const std::string& input, const std::string& output) {
  struct stat from = {};
  struct stat to = {};
  if (stat(input.c_str(), &from) != 0 || stat(output.c_str(), &to) != 0) return;
  if (from.st_dev == to.st_dev && from.st_ino == to.st_ino) {
    throw Failure(Fault::argument, "the output " + output + " is the same file as the input " + input);
  }
}

std::string extension_of(const std::string& path) {
  const size_t dot = path.find_last_of("./");
  return dot == std::string::npos || path[dot] == '/' ? "" : lower_case(path.substr(dot));
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace undula::io
