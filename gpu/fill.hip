// The work of a decoder that needs no coder, and runs beside it: checksums, and the blocks that are empty,
// constant or raw.
#include "core/ans/block.hpp"
#include "gpu/block_io.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/scan.hpp"

namespace undula::gpu {
namespace {

struct VerifyRecords {
  static constexpr int threads = 64;
  using Shared = ScanShared<threads>;

  DecodeBatch batch;
  SampleType type;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const StoredBody stored = batch.bodies[group_index()];
    if (stored.entry == empty_entry) return;
    const uint32_t block = batch.first + group_index();
    const uint32_t words = record_words(batch.grid, type, block, uint16_t(stored.entry)) - 1;
    const uint32_t* body = batch.stream + stored.start;
    uint32_t checksum = thread_index() == 0 ? record_seed(block) - body[-1] : 0;
    for (uint32_t first = thread_index(); first < words; first += 8 * threads) {
      UNDULA_UNROLL
      for (uint32_t i = first; i < first + 8 * threads; i += threads) {
        const uint32_t term = checksum_term(load_constant(body + lesser(i, words - 1)), i);
        checksum += i < words ? term : 0;
      }
    }
    if (group_exclusive_sum_once(shared, checksum).total != 0 && thread_index() == 0)
      atomic_max(batch.fault, block_checksum);
  }
};

// Every 32 threads take the same number of slices, whichever blocks those belong to.
template <int Threads>
struct FillBlocks {
  static constexpr int threads = Threads;
  using Shared = NoShared;

  Target target;
  const uint32_t* plain;
  bool per_wave;

  template <class Sample>
  UNDULA_DEVICE void fill_slice(uint32_t slot, int z) const {
    const StoredBody stored = target.batch.bodies[slot];
    const uint32_t* body = target.batch.stream + stored.start;
    const Place place = place_of(target.batch.grid, target.batch.first + slot);
    const auto column = view_column<Sample>(target.window, place, z, minor_index());
    if (stored.entry != raw_entry) {
      const Sample sample = stored.entry == empty_entry ? 0 : ans::read_sample<Sample>(body + 1);
      const auto value = [&](int) { return sample; };
      return column.is_whole() ? store_whole_column(column, value) : store_any_column(column, value);
    }
    if (column.first >= column.last) return;
    const RawColumn raw = raw_column(target.batch.grid, place, z, minor_index());
    for (int y = column.first; y < column.last; ++y) {
      store_streaming(&column[y],
                      ans::read_sample<Sample>(body + (raw.start + y * raw.stride) * (sizeof(Sample) / 4)));
    }
  }

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    const uint32_t slices = target.control->plain_count * side;
    constexpr uint32_t per_group = Threads / side;
    for (uint32_t slice = group_index() * per_group + major_index(); slice < slices;
         slice += group_count() * per_group) {
      // Both halves of a wave of 64 are in one block, so the look-up can be scalar.
      const uint32_t slot = plain[per_wave ? wave_uniform(slice / side) : slice / side];
      if (target.window.type == SampleType::f32) {
        fill_slice<float>(slot, int(slice % side));
      } else {
        fill_slice<double>(slot, int(slice % side));
      }
    }
  }
};

}  // namespace

void verify_records(const Launcher& launcher, const Target& target) {
  run(launcher, "checksum", "", VerifyRecords{target.batch, target.window.type}, target.batch.count);
}

void fill_plain_blocks(const Launcher& launcher, const Machine& machine, const Target& target,
                       const uint32_t* plain) {
  // Fewer would disturb the coder less, but then all may land on the few compute units that it leaves free.
  const uint32_t threads = lesser(512 * machine.compute_units, block_lines * target.batch.count);
  run_copy<FillBlocks>(launcher, "fill", machine.tuning, threads, target, plain,
                       machine.tuning.copy_lookup == 1);
}

}  // namespace undula::gpu
