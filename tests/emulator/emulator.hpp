// The layer that runs unchanged kernels on the CPU, one fiber for each GPU thread. For tests only.
#pragma once

#include "gpu/platform/kernel.hpp"

namespace undula::gpu::emulator {

// What fresh LDS and buffers are filled with: a NaN as a float, and far out of range as an index or size.
constexpr uint32_t poison = 0xFFA5C3E1;

// Plays this architecture from now on. It also restarts the sequence of thread orders,
// so a test runs alone as it does among others.
void emulate(const Config& model);
Config model();

void fill_with_poison(void* memory, size_t bytes);
// Runs all workgroups, one after another. Aborts with the cause if threads diverge or deadlock.
void run(const driver::Launch& launch);

}  // namespace undula::gpu::emulator
