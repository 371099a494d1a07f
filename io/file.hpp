// Files as bytes. Every error is a Failure that names the path and the system's reason.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/header.hpp"

namespace undula::io {

using undula::Bytes;

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::byte*>(text.data()), text.size()};
}

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Code that walks a mapping releases it after about this many bytes.
constexpr size_t slab_bytes = size_t(64) << 20;

// Told what fraction of a long read or write is done.
using Report = std::function<void(double)>;

// What a reader found unusual in a file that it could read, for the user to see.
using Notes = std::vector<std::string>;

// Bytes in the address space that need not fit in memory.
class Mapping {
 public:
  Mapping() = default;
  Mapping(Mapping&& other) noexcept;
  Mapping& operator=(Mapping&& other) noexcept;
  ~Mapping();

  static Mapping of_file(const std::string& path);
  // Writable zeros. More than a slab is backed by a nameless file in $TMPDIR, or else /var/tmp.
  static Mapping scratch(size_t size);

  Bytes bytes() const { return {data_, size_}; }
  std::byte* writable() const { return data_; }  // of scratch, or of an output
  // Gives the resident pages back to the system. The contents stay, so other threads may go on reading.
  void release() const;

 private:
  friend class OutputFile;
  Mapping(int descriptor, size_t size, int protection, const std::string& name);

  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

struct MappedBytes {
  Bytes bytes;
  const Mapping* source = nullptr;  // holds the bytes; null if they are in ordinary memory
};

// Releases a mapping's pages from time to time, for code that steps through it.
class PageReleaser {
 public:
  explicit PageReleaser(const Mapping* mapping) : mapping_(mapping) {}

  void passed(uint64_t bytes) {
    held_ += bytes;
    if (held_ < slab_bytes / 4 || mapping_ == nullptr) return;
    mapping_->release();
    held_ = 0;
  }
  // A jump to another place brings in the pages around it too.
  void visited(uint64_t bytes) { passed(max<uint64_t>(bytes, 16 << 10)); }

 private:
  const Mapping* mapping_;
  uint64_t held_ = 0;
};

// A file that appears at its path whole, on `commit`, or not at all. An older file stays until then.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void append(Bytes bytes) { write_at(size_, bytes); }
  void write_at(uint64_t offset, Bytes bytes);
  void truncate(uint64_t size);
  uint64_t size() const { return size_; }
  // Reserves room for `extra` more bytes, and maps the whole file for reading and writing.
  Mapping map(uint64_t extra = 0);
  void commit();

 private:
  void name_draft(const std::function<bool(const char*)>& create);
  void forget_draft();

  std::string path_, target_;  // as given, and with links resolved
  std::string draft_;          // empty while the file has no name
  int descriptor_ = -1;
  uint64_t size_ = 0;
};

// Safe in a signal handler. Only file systems without nameless files, such as NFS, leave it anything to do.
void remove_unfinished_outputs();

void write_file(const std::string& path, Bytes bytes);

// Throws Fault::argument if both paths lead to one file, also by way of links.
void refuse_same_file(const std::string& input, const std::string& output);

// In lower case, with its dot; empty if there is none.
std::string extension_of(const std::string& path);
// Up to and including the last slash; empty if there is none.
std::string folder_of(const std::string& path);
bool file_exists(const std::string& path);

}  // namespace undula::io
