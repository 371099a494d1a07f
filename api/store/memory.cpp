#include "api/store/memory.hpp"

#include <algorithm>
#include <optional>

namespace undula::store {

struct Pool::Chunk {
  gpu::driver::Handle memory;
  std::mutex mutex;
  std::map<uint64_t, uint64_t> gaps;  // from the begin of each to its end

  Chunk(gpu::driver::Resource kind, uint64_t bytes)
      : memory(gpu::driver::own(kind, bytes)), gaps{{0, bytes}} {}

  std::optional<uint64_t> take(uint64_t bytes) {
    const std::scoped_lock lock(mutex);
    const auto gap =
        std::ranges::find_if(gaps, [&](const auto& each) { return each.second - each.first >= bytes; });
    if (gap == gaps.end()) return {};
    const auto [begin, end] = *gap;
    gaps.erase(gap);
    if (begin + bytes < end) gaps[begin + bytes] = end;
    return begin;
  }

  void give_back(uint64_t begin, uint64_t end) {
    const std::scoped_lock lock(mutex);
    if (const auto after = gaps.extract(end)) end = after.mapped();
    const auto next = gaps.lower_bound(begin);
    if (next != gaps.begin() && std::prev(next)->second == begin) begin = std::prev(next)->first;
    gaps[begin] = end;
  }
};

Memory Pool::allocate(uint64_t bytes) {
  // Pinning this much takes a few milliseconds, which the work that is already queued can cover.
  constexpr uint64_t chunk_bytes = uint64_t(16) << 20;
  constexpr uint64_t alignment = 16;
  bytes = divide_up(bytes, alignment) * alignment;
  for (size_t i = chunks_.size(); i-- > 0;) {
    const std::shared_ptr<Chunk>& chunk = chunks_[i];
    const std::optional<uint64_t> begin = chunk->take(bytes);
    if (!begin) continue;
    return {static_cast<std::byte*>(chunk->memory.get()) + *begin,
            [chunk, begin, bytes](std::byte*) { chunk->give_back(*begin, *begin + bytes); }};
  }
  chunks_.push_back(std::make_shared<Chunk>(kind_, clamp(4 * bytes, chunk_bytes, bytes + 8 * chunk_bytes)));
  return allocate(bytes);
}

std::shared_ptr<gpu::Event> InFlight::hold(const Stream& stream, gpu::Queue queue) {
  constexpr uint64_t most_bytes = uint64_t(256) << 20;
  constexpr size_t most_streams = 1024;
  while (!held_.empty() &&
         (bytes_ > most_bytes || held_.size() >= most_streams || held_.front().done->has_run())) {
    held_.front().done->synchronize();
    bytes_ -= held_.front().stream.size;
    held_.pop_front();
  }
  auto done = std::make_shared<gpu::Event>(false);
  done->record(queue);
  held_.push_back({done, stream});
  bytes_ += stream.size;
  return done;
}

void InFlight::wait() {
  if (!held_.empty()) held_.back().done->synchronize();
  held_.clear();
  bytes_ = 0;
}

Transfers::Copy Transfers::copy(const Stream& source, bool to_device) {
  const gpu::DeviceScope scope(device_);
  const Stream target = {(to_device ? on_device_ : pinned_).allocate(source.size), source.size, to_device,
                         source.fusable};
  gpu::copy(target.data.get(), source.data.get(), source.size, queue_);
  in_flight_.hold(source, queue_);
  last_ = in_flight_.hold(target, queue_);
  return {target, last_};
}

void Transfers::precede(gpu::Queue queue) const {
  if (last_) last_->make_wait(queue);
}

}  // namespace undula::store
