#include "api/store/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>
#include <map>

#include "io/system.hpp"

namespace undula::store {

// An open file, whose errors name its path.
class File::Handle {
 public:
  Handle(const std::string& path, int flags)
      : path_(path), descriptor_(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) {
    if (number() < 0) io::fail("open", path);
    if (!S_ISREG(status().st_mode))
      throw Failure(Fault::argument, path + " is not a regular file, as a store's must be");
  }

  int number() const { return descriptor_.number(); }
  uint64_t size() const { return status().st_size; }
  mode_t permissions() const { return status().st_mode & 0777; }
  void renamed_to(const std::string& path) { path_ = path; }

  bool is_at(const std::string& path) const {
    struct stat there = {};
    return stat(path.c_str(), &there) == 0 && there.st_dev == status().st_dev &&
           there.st_ino == status().st_ino;
  }

  // Another writer may have replaced the file since it was opened. Some cluster file systems have no locks.
  void lock() const {
    const bool held = flock(number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (held || !is_at(path_)) throw Failure(Fault::io, "another store is writing to " + path_);
  }

  // Returns the number of bytes read, which is less only at the end of the file.
  size_t read(uint64_t offset, std::span<std::byte> bytes) const {
    size_t done = 0;
    while (done < bytes.size()) {
      const ssize_t count = pread(number(), bytes.data() + done, bytes.size() - done, off_t(offset + done));
      if (count == 0) break;
      if (count < 0 && errno != EINTR) io::fail("read", path_);
      done += max<ssize_t>(count, 0);
    }
    return done;
  }

  void write(uint64_t offset, Bytes bytes) const {
    for (size_t done = 0; done < bytes.size();) {
      const ssize_t count = pwrite(number(), bytes.data() + done, bytes.size() - done, off_t(offset + done));
      if (count < 0 && errno != EINTR) io::fail("write", path_);
      done += max<ssize_t>(count, 0);
    }
  }

  // The system would otherwise keep what was written in memory, and leave all the work to the next `sync`.
  // That one also reports any error.
  void start_writing_back(uint64_t begin, uint64_t end) const {
    constexpr uint64_t piece = uint64_t(1) << 22;
    const uint64_t first = begin / piece * piece;
    const uint64_t bytes = end / piece * piece - first;
    if (bytes > 0) sync_file_range(number(), off_t(first), off_t(bytes), SYNC_FILE_RANGE_WRITE);
  }

  void sync() const {
    if (fdatasync(number()) != 0) io::fail("write", path_);
  }

  std::optional<RecordHeader> header_at(uint64_t offset) const {
    HeaderBytes bytes = {};
    return read(offset, bytes) == bytes.size() ? read_header(bytes) : std::nullopt;
  }

  // Returns the offset of the next magic number from `offset` on, or the file's size.
  uint64_t find_magic(uint64_t offset) const {
    std::string piece(size_t(1) << 16, '\0');
    while (true) {
      const size_t count = read(offset, std::as_writable_bytes(std::span(piece)));
      const size_t at = std::string_view(piece.data(), count).find(record_magic);
      if (at != std::string_view::npos) return offset + at;
      if (count < piece.size()) return offset + count;
      offset += count - record_magic.size();
    }
  }

  bool starts_like_a_store() const {
    std::string start(record_magic.size(), '\0');
    read(0, std::as_writable_bytes(std::span(start)));
    return start == record_magic || header_at(record_header_bytes).has_value();
  }

  bool read_stream(const Filed& filed, std::span<std::byte> stream) const {
    const std::optional<RecordHeader> header = header_at(filed.offset);
    return header && header->entry.first == filed.entry.first &&
           read(filed.offset + record_header_bytes, stream) == stream.size() &&
           checksum_of(stream) == header->stream_checksum;
  }

 private:
  struct stat status() const {
    struct stat result = {};
    if (fstat(number(), &result) != 0) io::fail("examine", path_);
    return result;
  }

  std::string path_;
  io::Descriptor descriptor_;
};

namespace {

// The process may change its folder while the store lives.
std::string resolved(const std::string& path) {
  require(!path.empty(), "the path is empty");
  std::error_code error;
  const std::filesystem::path result =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error) io::fail("open", path, error.value());
  return result.string();
}

// A file's name survives a loss of power only once its folder is on the disk. Not every file system can be
// asked to.
void sync_folder_of(const std::string& path) {
  const io::Descriptor folder(open(std::filesystem::path(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.number() >= 0) fsync(folder.number());
}

std::string snapshots_of(const Entry& entry) {
  if (entry.count == 1) return "snapshot " + std::to_string(entry.first);
  return "snapshots " + std::to_string(entry.first) + " to " + std::to_string(entry.end() - 1);
}

}  // namespace

bool File::starts_like_a_store(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) && Handle(path, O_RDONLY).starts_like_a_store();
}

File::File(const std::string& path, const Description& description)
    : path_(resolved(path)),
      handle_(std::make_unique<Handle>(path_, O_RDWR | O_CREAT)),
      description_(description),
      writes_(true) {
  handle_->lock();
  if (handle_->size() > 0 && !handle_->starts_like_a_store())
    throw Failure(Fault::argument, path + " exists and is no store, so it is not replaced");
  rewrite({});
}

File::File(const std::string& path, std::vector<Filed>& found)
    : path_(resolved(path)), handle_(std::make_unique<Handle>(path_, O_RDONLY)) {
  scan(found);
  if (size_ == 0)
    throw Failure(Fault::corrupt, path + " is not an Undula store, or none of its records is intact");
}

File::~File() = default;

// A later record replaces an earlier one of the same snapshots, unless it did not reach the disk whole.
void File::scan(std::vector<Filed>& found) {
  size_at_scan_ = handle_->size();
  std::map<uint64_t, Filed> by_first;
  std::vector<std::byte> stream;
  for (uint64_t offset = 0; offset + record_header_bytes <= size_at_scan_;) {
    const std::optional<RecordHeader> header = handle_->header_at(offset);
    if (!header || (size_ > 0 && !same_description(header->description, description_))) {
      offset = handle_->find_magic(offset + 1);
      continue;
    }
    const Filed filed = {header->entry, offset};
    offset += filed.entry.record_bytes();
    if (offset > size_at_scan_) break;
    description_ = header->description;
    size_ = offset;
    if (filed.entry.count == 0 || by_first.emplace(filed.entry.first, filed).second) continue;
    stream.resize(filed.entry.stream_bytes);
    if (handle_->read_stream(filed, stream)) by_first[filed.entry.first] = filed;
  }
  for (const auto& [first, filed] : by_first) {
    if (found.empty() || first >= found.back().entry.end()) found.push_back(filed);
  }
}

void File::start_writing() {
  auto writable = std::make_unique<Handle>(path_, O_RDWR);
  writable->lock();
  if (!handle_->is_at(path_) || writable->size() != size_at_scan_)
    throw Failure(Fault::io, "another store has written to " + path_ + " since it was opened: open it again");
  if (ftruncate(writable->number(), off_t(size_)) != 0) io::fail("write", path_);
  handle_ = std::move(writable);
  writes_ = true;
}

uint64_t File::reserve(const Entry& entry) {
  size_ += entry.record_bytes();
  return size_ - entry.record_bytes();
}

void File::write(const Filed& filed, Bytes stream) const {
  handle_->write(filed.offset, write_header({description_, filed.entry, checksum_of(stream)}));
  handle_->write(filed.offset + record_header_bytes, stream);
  handle_->start_writing_back(filed.offset, filed.offset + record_header_bytes + stream.size());
}

void File::read(const Filed& filed, std::span<std::byte> stream) const {
  if (!handle_->read_stream(filed, stream))
    throw Failure(Fault::corrupt, path_ + " is damaged in " + snapshots_of(filed.entry));
}

void File::sync() const { handle_->sync(); }

// The new file is whole and locked before it takes the name.
void File::rewrite(const std::vector<Filed>& kept) {
  const std::string draft_path = path_ + ".undula-new";
  auto draft = std::make_unique<Handle>(draft_path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW);
  uint64_t size = record_header_bytes;
  try {
    draft->lock();
    fchmod(draft->number(), handle_->permissions());
    draft->write(0, write_header({description_, {}, 0}));
    std::vector<std::byte> record;
    for (const Filed& filed : kept) {
      record.resize(filed.entry.record_bytes());
      handle_->read(filed.offset, record);
      draft->write(size, record);
      size += record.size();
    }
    draft->sync();
    if (rename(draft_path.c_str(), path_.c_str()) != 0) io::fail("replace", path_);
  } catch (const Failure&) {
    unlink(draft_path.c_str());
    throw;
  }
  sync_folder_of(path_);
  draft->renamed_to(path_);
  handle_ = std::move(draft);
  size_ = size;
}

}  // namespace undula::store
