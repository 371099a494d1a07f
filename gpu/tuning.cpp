#include "gpu/tuning.hpp"

#include <algorithm>
#include <initializer_list>

#include "gpu/batch.hpp"

namespace undula::gpu {
namespace {

int choose(const char* name, int given, int fallback, std::initializer_list<int> valid) {
  if (given == 0) return fallback;
  if (std::ranges::find(valid, given) != valid.end()) return given;
  std::string message = std::string(name) + " cannot be " + std::to_string(given) + "; it takes 0";
  for (const int value : valid) message += ", " + std::to_string(value);
  throw Failure(Fault::argument, message);
}

// The blocks of a thin array hold few samples, and a full batch of them would take scratch out of all
// proportion.
uint32_t default_batch_blocks(const Shape& shape) {
  constexpr uint64_t least = 256;
  return uint32_t(clamp(2 * sample_count(shape) / block_samples, least, uint64_t(max_batch_blocks)));
}

}  // namespace

Tuning resolve_tuning(const Request& request, const Grid& grid, const DeviceInfo& device) {
  const Config& config = config_for(device);
  const Tuning& given = request.tuning;
  const bool large_lds = device.lds_bytes >= gfx950.lds_bytes;
  Tuning tuning;
  tuning.slab_planes =
      choose("slab_planes", given.slab_planes, large_lds ? config.slab_planes : 8, {8, side});
  if (tuning.slab_planes == side && !large_lds) {
    throw Failure(Fault::unsupported,
                  "slab_planes 32 needs 160 KB of LDS, and " + device.name + " has less; take 8");
  }
  tuning.prefetch = choose("prefetch", given.prefetch, 1, {1, 2});
  tuning.copy_threads = choose("copy_threads", given.copy_threads, config.copy_threads, {32, 64, 128, 256});
  tuning.copy_lookup = choose("copy_lookup", given.copy_lookup, config.copy_lookup, {1, 2});
  tuning.plain_coder = choose("plain_coder", given.plain_coder, 0, {1});
  const uint32_t batch = given.batch_blocks != 0 ? min(given.batch_blocks, max_batch_blocks)
                                                 : default_batch_blocks(request.shape);
  tuning.batch_blocks = clamp(grid.blocks, 1U, batch);
  return tuning;
}

}  // namespace undula::gpu
