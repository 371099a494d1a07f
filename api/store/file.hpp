// A store's file. It only ever grows at its end, so whatever stops a writer leaves the earlier records whole.
#pragma once

#include <memory>

#include "api/store/record.hpp"

namespace undula::store {

// An entry, and where its record starts.
struct Filed {
  Entry entry;
  uint64_t offset;
};

// `read` and `write` may run on another thread, while no other member that is not const does.
class File {
 public:
  // Replaces an earlier store at the path, but neither one that is being written nor any other file.
  File(const std::string& path, const Description& description);
  // Opens a store for reading. `found` receives its intact records, in the order of their snapshots.
  File(const std::string& path, std::vector<Filed>& found);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // Also says yes to a store whose first header is damaged.
  static bool starts_like_a_store(const std::string& path);

  const Description& description() const { return description_; }
  uint64_t size() const { return size_; }
  bool is_writing() const { return writes_; }

  // Becomes the file's one writer, and drops what follows the last whole record.
  void start_writing();
  // Returns the offset at which the entry's record is to be written.
  uint64_t reserve(const Entry& entry);
  void write(const Filed& filed, Bytes stream) const;
  // Throws Fault::corrupt if the record is damaged.
  void read(const Filed& filed, std::span<std::byte> stream) const;
  // Returns once the disk has all that was written.
  void sync() const;
  // Replaces the file by one that has only these records, one after another.
  void rewrite(const std::vector<Filed>& kept);

 private:
  class Handle;

  void scan(std::vector<Filed>& found);

  std::string path_;  // absolute, and with links resolved
  std::unique_ptr<Handle> handle_;
  Description description_ = {};
  uint64_t size_ = 0;          // up to the end of the last record
  uint64_t size_at_scan_ = 0;  // with whatever followed that
  bool writes_ = false;
};

}  // namespace undula::store
