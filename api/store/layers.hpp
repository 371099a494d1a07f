// Where a store's streams lie. A stream from a GPU stays in device memory while that has room. Otherwise it
// takes host memory while that has room. If there is a file, every stream is also written there, and one that
// found no room lies only there.
#pragma once

#include "api/store/disk_thread.hpp"
#include "api/store/file.hpp"
#include "api/store/memory.hpp"

namespace undula::store {

// Streams are numbered in the order of their snapshots. One thread makes all calls.
class Layers {
 public:
  // `file` may be null, and `found` lists what it holds already.
  Layers(const Request& request, std::unique_ptr<File> file, const std::vector<Filed>& found);

  size_t size() const { return items_.size(); }
  const Entry& entry(size_t number) const { return items_[number].filed.entry; }
  // Returns the number of the stream that holds a snapshot. Throws if a damaged file has lost it.
  size_t find(uint64_t snapshot) const;
  // Of all records, as a file would hold them.
  uint64_t bytes() const { return bytes_; }

  // The first call binds the store to the current GPU.
  Transfers& transfers();

  // Throws if the store can take no more, because memory has overflowed or because the file cannot be
  // written.
  void check_writable();
  // Throws if neither host memory nor a file can take this record.
  void check_room(const Entry& entry) const;
  // Copies a stream in, as the next one or in place of an earlier one. Past all limits it still keeps it, in
  // host memory.
  void put(size_t number, const Entry& entry, const Stream& stream);
  // Sends what was put since the last call on its way to the file.
  void start_writes();

  // A stream for the GPU is complete after the work that `Transfers::precede` waits for.
  Stream get(size_t number, bool on_device);
  // Starts to fetch what a reader who goes on in the same direction will want after this stream.
  void fetch_after(size_t number, bool on_device);

  // Returns once the file has all streams on the disk. Under a budget it then has no others.
  void flush();

 private:
  struct Item {
    Filed filed;
    Stream kept;  // has no data if the stream lies only in the file
  };
  struct Write {
    Filed filed;
    Transfers::Copy source;
    std::future<void> done;  // not valid after a failure, until the write is tried again
  };
  struct Fetch {
    Stream stream;
    std::future<void> read;  // valid while the stream is on its way from the file
  };

  uint64_t& held_bytes(const Stream& stream) { return stream.on_device ? device_bytes_ : host_bytes_; }
  Stream kept_on_device(const Entry& entry, const Stream& stream);
  Transfers::Copy host_copy(const Stream& stream);
  Stream in_memory(size_t number) const;
  void submit(Write& write);
  void collect_writes(uint64_t most_pending_bytes);
  void compact();
  void stop_fetching();
  Fetch& fetch(size_t number, bool on_device);
  void advance(Fetch& fetch, bool on_device);

  uint64_t host_limit_;
  std::optional<uint64_t> device_limit_;
  uint64_t bytes_ = 0, host_bytes_ = 0, device_bytes_ = 0, pending_bytes_ = 0;
  std::unique_ptr<File> file_;
  std::optional<Transfers> transfers_;
  std::deque<Item> items_;
  std::map<size_t, Transfers::Copy> unsent_;
  std::deque<Write> writes_;
  std::atomic<bool> write_failed_ = false;
  std::map<size_t, Fetch> fetches_;
  size_t last_read_ = SIZE_MAX;
  std::optional<DiskThread> disk_;  // last, so that its jobs end before what they use
};

}  // namespace undula::store
