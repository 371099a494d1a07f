#include "gpu/scratch.hpp"

#include "gpu/arena.hpp"

namespace undula::gpu {

Scratch::Scratch(SampleType type, const Grid& grid, uint32_t batch_blocks, size_t least_body_bytes)
    : level_bytes(size_t(batch_blocks) * block_samples * sample_bytes(type)),
      body_bytes(max(body_bytes_for(batch_blocks), least_body_bytes)) {
  memory = Arena::allocate([&](Arena& arena) {
    arena.place(control, 1);
    arena.place(energies, grid.blocks);
    arena.place(measures, 2 * size_t(grid.blocks));
    arena.place(record_starts, grid.blocks);
    arena.place(levels, level_bytes / 4);
    arena.place(bodies, body_bytes / 4);
    arena.place(sizes, batch_blocks);
    arena.place(offsets, batch_blocks + 1);
    arena.place(sums, batch_blocks);
    arena.place(stored, batch_blocks);
    arena.place(sorted.coded, batch_blocks);
    arena.place(sorted.uncoded, batch_blocks);
  });
  const OwnedQueue queue;
  fill(control, 0, sizeof(Control), queue);
  synchronize(queue);
}

}  // namespace undula::gpu
