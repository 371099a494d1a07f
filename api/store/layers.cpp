#include "api/store/layers.hpp"

#include <algorithm>
#include <cstring>

#include "api/plan.hpp"
#include "cpu_pipeline/correlation.hpp"

namespace undula::store {
namespace {

// An append waits for the disk once this much is on its way there.
constexpr uint64_t most_unwritten_bytes = uint64_t(64) << 20;

bool is_ready(const std::future<void>& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace

Layers::Layers(const Request& request, std::unique_ptr<File> file, const std::vector<Filed>& found)
    : host_limit_(request.memory.value_or(file ? 0 : UINT64_MAX)),
      device_limit_(request.device_memory),
      file_(std::move(file)) {
  for (const Filed& filed : found) {
    items_.push_back({filed, {}});
    bytes_ += filed.entry.record_bytes();
  }
  if (file_) disk_.emplace();
}

size_t Layers::find(uint64_t snapshot) const {
  const auto item = std::ranges::partition_point(
      items_, [&](const Item& each) { return each.filed.entry.end() <= snapshot; });
  if (item != items_.end() && item->filed.entry.first <= snapshot) return item - items_.begin();
  throw Failure(Fault::corrupt, "the store is damaged, and has lost snapshot " + std::to_string(snapshot));
}

Transfers& Layers::transfers() {
  if (transfers_) return *transfers_;
  if (!device_limit_) device_limit_ = file_ ? 0 : gpu::device_info().memory_bytes / 10;
  return transfers_.emplace();
}

// ---- Writing

void Layers::check_writable() {
  if (!file_) return check_room({});
  if (!file_->is_writing()) {
    stop_fetching();
    file_->start_writing();
  }
  collect_writes(write_failed_ ? 0 : most_unwritten_bytes);
  // Only a budget replaces records, and those that it has replaced may add a quarter to the file.
  const uint64_t budget = file_->description().budget;
  if (budget > 0 && file_->size() > budget + budget / 4) compact();
}

void Layers::check_room(const Entry& entry) const {
  if (file_ || host_bytes_ + (entry.count > 0 ? entry.record_bytes() : 0) <= host_limit_) return;
  throw Failure(
      Fault::capacity,
      "the store has no room left in its " + std::to_string(host_limit_) +
          " bytes of memory: give it a path, more memory or a budget. What it holds stays readable");
}

// A GPU that runs out of memory before the limit is reached passes its streams on to the host from then on.
Stream Layers::kept_on_device(const Entry& entry, const Stream& stream) {
  if (!stream.on_device || device_bytes_ + entry.record_bytes() > *device_limit_) return {};
  try {
    return transfers_->copy(stream, true).stream;
  } catch (const Failure& failure) {
    if (failure.fault() != Fault::memory) throw;
    device_limit_ = device_bytes_;
    return {};
  }
}

Transfers::Copy Layers::host_copy(const Stream& stream) {
  if (stream.on_device) return transfers_->copy(stream, false);
  const Memory data = host_memory(stream.size);
  std::memcpy(data.get(), stream.data.get(), stream.size);
  return {{data, stream.size, false, stream.fusable}, nullptr};
}

void Layers::put(size_t number, const Entry& entry, const Stream& stream) {
  Stream kept = kept_on_device(entry, stream);
  const Transfers::Copy on_host = file_ || !kept.data ? host_copy(stream) : Transfers::Copy();
  if (number == items_.size()) {
    items_.emplace_back();
  } else {
    const Item& old = items_[number];
    bytes_ -= old.filed.entry.record_bytes();
    if (old.kept.data) held_bytes(old.kept) -= old.filed.entry.record_bytes();
    fetches_.erase(number);
  }
  if (!kept.data && (!file_ || host_bytes_ + entry.record_bytes() <= host_limit_)) kept = on_host.stream;
  if (kept.data) held_bytes(kept) += entry.record_bytes();
  bytes_ += entry.record_bytes();
  items_[number] = {{entry, 0}, kept};
  if (file_) unsent_[number] = on_host;
}

void Layers::start_writes() {
  for (const auto& [number, source] : unsent_) {
    Filed& filed = items_[number].filed;
    filed.offset = file_->reserve(filed.entry);
    pending_bytes_ += filed.entry.record_bytes();
    submit(writes_.emplace_back(Write{filed, source, {}}));
  }
  unsent_.clear();
}

// No write follows a failed one, so the file never has a hole.
void Layers::submit(Write& write) {
  const int device = write.source.done ? transfers_->device() : -1;
  write.done = disk_->run([this, device, filed = write.filed, source = write.source] {
    if (write_failed_) return;
    try {
      if (source.done) {
        gpu::set_device(device);
        source.done->synchronize();
      }
      file_->write(filed, source.stream.bytes());
    } catch (...) {
      write_failed_ = true;
      throw;
    }
  });
}

// Lets go of the streams that the file has now. After a failure, they all stay, and the next call tries them
// again.
void Layers::collect_writes(uint64_t most_pending_bytes) {
  start_writes();
  if (!writes_.empty() && !writes_.front().done.valid()) {
    for (Write& write : writes_) {
      if (write.done.valid()) write.done.wait();
    }
    write_failed_ = false;
    for (Write& write : writes_) submit(write);
  }
  while (!writes_.empty() && (pending_bytes_ > most_pending_bytes || is_ready(writes_.front().done))) {
    writes_.front().done.get();
    pending_bytes_ -= writes_.front().filed.entry.record_bytes();
    writes_.pop_front();
  }
}

void Layers::compact() {
  collect_writes(0);
  stop_fetching();
  std::vector<Filed> live;
  for (const Item& item : items_) live.push_back(item.filed);
  file_->rewrite(live);
  uint64_t offset = record_header_bytes;
  for (Item& item : items_) {
    item.filed.offset = offset;
    offset += item.filed.entry.record_bytes();
  }
}

void Layers::flush() {
  if (transfers_) transfers_->wait();
  if (!file_ || !file_->is_writing()) return;
  collect_writes(0);
  file_->sync();
  if (file_->description().budget > 0 && file_->size() > record_header_bytes + bytes_) compact();
}

// ---- Reading

// The file may then be opened anew.
void Layers::stop_fetching() {
  fetches_.clear();
  disk_->run([] {}).wait();
}

// Has no data if the stream lies only in the file.
Stream Layers::in_memory(size_t number) const {
  const Item& item = items_[number];
  if (item.kept.data) return item.kept;
  if (unsent_.contains(number)) return unsent_.at(number).stream;
  const auto write =
      std::ranges::find(writes_, item.filed.offset, [](const Write& each) { return each.filed.offset; });
  return write != writes_.end() ? write->source.stream : Stream();
}

Layers::Fetch& Layers::fetch(size_t number, bool on_device) {
  if (const auto known = fetches_.find(number); known != fetches_.end()) return known->second;
  const Item& item = items_[number];
  Fetch started;
  started.stream = in_memory(number);
  if (!started.stream.data) {
    const uint64_t size = item.filed.entry.stream_bytes;
    const Memory data = on_device ? transfers().pinned_memory(size) : host_memory(size);
    started.stream = {data, size};
    started.read = disk_->run([this, filed = item.filed, data, size] {
      file_->read(filed, {data.get(), size});
    });
  }
  return fetches_.emplace(number, std::move(started)).first->second;
}

// Waits for the file, and starts the copy to where the stream is wanted.
void Layers::advance(Fetch& fetch, bool on_device) {
  if (fetch.read.valid()) {
    fetch.read.get();
    fetch.stream.fusable = cpu::is_fusable(api::inspect(fetch.stream.bytes()), fetch.stream.bytes());
  }
  if (fetch.stream.on_device != on_device) fetch.stream = transfers().copy(fetch.stream, on_device).stream;
}

Stream Layers::get(size_t number, bool on_device) {
  Fetch fetched = std::move(fetch(number, on_device));
  fetches_.erase(number);
  advance(fetched, on_device);
  if (!on_device && transfers_) transfers_->wait();
  return fetched.stream;
}

// The file is read two streams ahead, and the next stream also starts its way to the GPU unless that would
// mean waiting.
void Layers::fetch_after(size_t number, bool on_device) {
  if (number == last_read_) return;
  const size_t step = number == 0 || number == last_read_ + 1 ? 1 : SIZE_MAX;
  const size_t next = number + step, second = next + step;
  last_read_ = number;
  std::erase_if(fetches_, [&](const auto& each) { return each.first != next && each.first != second; });
  if (next >= items_.size()) return;
  try {
    Fetch& nearest = fetch(next, on_device);
    if (second < items_.size()) fetch(second, on_device);
    if (on_device && (!nearest.read.valid() || is_ready(nearest.read))) advance(nearest, true);
  } catch (const Failure&) {
    fetches_.erase(next);  // whoever reads that stream will meet the failure again
  }
}

}  // namespace undula::store
