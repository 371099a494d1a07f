// The tuning constants of one GPU architecture. None of them changes a byte of a stream.
#pragma once

#include <string_view>

#include "core/portable.hpp"

namespace undula::gpu {

struct Config {
  std::string_view name;
  int wave_width;
  size_t lds_bytes;  // the most that one workgroup can have

  // These three are the defaults of the `Tuning` fields of the same names.
  int slab_planes;
  int copy_threads = 128;
  int copy_lookup = 1;

  // The forward transform copies this many slices of its next block into LDS ahead of time, in a batch of
  // more than `min_blocks_to_stage` blocks for each compute unit. See sm_90/staged_load.hpp.
  int staged_slices = 0;
  uint32_t min_blocks_to_stage = 0;
  // Whether the inverse transform stores only whole 32-byte sectors. See sm_90/sector_store.hpp.
  bool stores_whole_sectors = false;
  // The `ans` decoder keeps this many token tables in LDS. See sm_90/lds_tables.hpp.
  int lds_token_tables = 0;

  // The `ans` encoder prefetches the levels of a dense block this many groups ahead. With more, they would
  // push each other out of the cache.
  int prefetched_groups = 16;
  // Threads for each compute unit in the kernel that fills uncoded blocks. Fewer would disturb the coder
  // beside it less, but then all of them may land on the few units that the coder leaves free.
  uint32_t fill_threads_per_unit = 512;
  uint32_t pack_threads_per_unit = 2048;
  // Finding a record and writing its checksum takes as long as packing this many words.
  uint32_t pack_words_per_record = 64;
  uint32_t outlier_workgroups_per_unit = 6;
  // The slice stages of the lapped transform cut their strips until there are this many, which is a few times
  // as many as are resident.
  uint32_t strips_per_unit = 7;
};

}  // namespace undula::gpu
