// These are the loops over blocks and rows that the encoder and the decoder of `cvx` share.
#pragma once

#include "cpu_pipeline/thread_pool.hpp"
#include "cvx/layout.hpp"

namespace undula::cvx {

// Calls work(number, room) for every block, on a pool of threads. `room` can hold the block's samples.
template <class Work>
void for_each_block(const Layout& layout, int threads, const Work& work) {
  constexpr size_t samples_per_task = size_t(1) << 18;  // A thread takes this much work at a time.
  const auto blocks = uint32_t(layout.blocks());
  const size_t samples = layout.block_samples();
  cpu::ThreadPool pool(threads);
  pool.size_for(blocks);
  pool.share(blocks, uint32_t(divide_up(samples_per_task, samples)),
             [&](cpu::Worker& worker, uint32_t begin, uint32_t end) {
               // A block that is too large for the thread's workspace goes on the heap.
               std::vector<float> large(samples * sizeof(float) > sizeof worker.workspace ? samples : 0);
               float* room = large.empty() ? reinterpret_cast<float*>(worker.workspace) : large.data();
               for (uint32_t number = begin; number < end; ++number) work(number, std::span(room, samples));
               return true;
             });
}

// Calls visit(array_offset, block_offset, length) for each row of a block that holds samples.
template <class Visit>
void for_each_row(const Layout& layout, uint64_t number, const Visit& visit) {
  const Triple origin = layout.origin(number);
  const Triple extent = layout.extent;
  const Triple block = layout.block;
  const int64_t length = min(block.x, extent.x - origin.x);
  for (int64_t z = 0; z < min(block.z, extent.z - origin.z); ++z) {
    for (int64_t y = 0; y < min(block.y, extent.y - origin.y); ++y) {
      visit(((origin.z + z) * extent.y + origin.y + y) * extent.x + origin.x, (z * block.y + y) * block.x,
            length);
    }
  }
}

}  // namespace undula::cvx
