// The loops that the encoder and the decoder share.
#pragma once

#include "cpu_pipeline/thread_pool.hpp"
#include "cvx/layout.hpp"

namespace undula::cvx {

// Calls work(number, room for a block's samples) for every block.
template <class Work>
void for_each_block(const Layout& layout, int threads, const Work& work) {
  constexpr size_t samples_in_a_run = size_t(1) << 18;
  const auto blocks = uint32_t(layout.blocks());
  const size_t samples = layout.block_samples();
  cpu::ThreadPool pool(threads);
  pool.size_for(blocks);
  pool.share(blocks, uint32_t(divide_up(samples_in_a_run, samples)),
             [&](cpu::Worker& worker, uint32_t begin, uint32_t end) {
               std::vector<float> large(samples * sizeof(float) > sizeof worker.workspace ? samples : 0);
               float* room = large.empty() ? reinterpret_cast<float*>(worker.workspace) : large.data();
               for (uint32_t number = begin; number < end; ++number) work(number, std::span(room, samples));
               return true;
             });
}

// Calls visit(offset in the array, offset in the block, length) for the rows of a block that hold samples.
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
