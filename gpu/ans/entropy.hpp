// How the entropy coders of `ans` deal out a batch. Coding is a serial chain, so each block gets one wave,
// and all blocks of the batch are resident at once.
#pragma once

#include "gpu/dispatch.hpp"

namespace undula::gpu {

// The workgroups that share a job, and the place of this one among them.
struct Sharers {
  uint32_t index, count;
};

// The number of this wave's block. Neighbours along any axis have chains of like length. A stride that is no
// power of two sends them to different workgroups, so that no compute unit gets only long chains.
UNDULA_DEVICE uint32_t block_of_wave(Sharers sharers) {
  constexpr uint32_t stride = 37;
  const uint32_t wave = wave_uniform(wave_index());
  return wave * sharers.count + (sharers.index + stride * wave) % sharers.count;
}

// Enough workgroups of `threads` for a wave per block, rounded up so that each compute unit gets as many.
inline uint32_t coder_workgroups(const Machine& machine, int threads, uint32_t blocks) {
  const uint32_t workgroups = divide_up(blocks, uint32_t(threads / machine.config.wave_width));
  return min(divide_up(workgroups, machine.compute_units) * machine.compute_units, blocks);
}

}  // namespace undula::gpu
