// Entropy decoder of `ans`. Twin: reference_cpu/ans/entropy.cpp.
//
// Reads    the records of one batch of blocks
// Writes   each block's header, contexts and levels, in scratch
// Threads  one wave per block, one rANS state per lane
// LDS      each wave's context model and next words; the token tables, if the config has room for them
//
// A block's symbols form a serial chain, so the densest block sets the kernel's time. The kernel takes all
// the registers of the GPU, so no other can run beside it. Waves that are free therefore verify the checksums
// (checksum.hpp) and write the uncoded blocks (uncoded_blocks.hpp).
//
// The stores of that fill queue up in a compute unit, and the loads of a chain wait behind them. So where
// many blocks are uncoded, some units only decode and the others only fill.
#include "gpu/ans/entropy_decode.hpp"

#include "gpu/ans/entropy.hpp"
#include "gpu/checksum.hpp"
#include "gpu/uncoded_blocks.hpp"

namespace undula::gpu {
namespace {

// The waves of a workgroup take tasks from a counter in LDS.
UNDULA_DEVICE uint32_t take_task(uint32_t& counter) {
  return shuffle(lane_index() == 0 ? atomic_add(&counter, 1U) : 0, 0);
}

// Verifies this workgroup's share of the records. A task is one record.
UNDULA_DEVICE void verify_share(const Target& target, uint32_t& counter, uint32_t coded, uint32_t uncoded) {
  UNDULA_KEEP_LOOP
  while (true) {
    const uint32_t number = take_task(counter) * workgroup_count() + workgroup_index();
    if (number >= coded + uncoded) return;
    verify_record(target,
                  number < coded ? target.sorted.coded[number] : target.sorted.uncoded[number - coded]);
  }
}

// Writes this workgroup's run of the uncoded blocks. A task is as many slices of one block as a wave holds.
// The tasks go across the blocks first: in a halo, neighbours along x share cache lines, and a line should be
// completed while it is still in the cache.
UNDULA_DEVICE void fill_share(const Target& target, uint32_t& counter, uint32_t uncoded, Sharers sharers) {
  const uint32_t first = sharers.index * uncoded / sharers.count;
  const uint32_t blocks = (sharers.index + 1) * uncoded / sharers.count - first;
  if (blocks == 0) return;
  UNDULA_KEEP_LOOP
  while (true) {
    const uint32_t task = take_task(counter);
    const uint32_t line = task / blocks * wave_width() + lane_index();
    if (line >= block_lines) return;
    fill_slice(target, target.sorted.uncoded[first + task % blocks], int(line / side));
  }
}

// Numbers the workgroups so that those on one compute unit are adjacent, provided that the GPU deals them out
// to its units in turn. Only the speed depends on that. There are fewer workgroups than units, or a multiple.
UNDULA_DEVICE uint32_t workgroup_by_unit(uint32_t units) {
  return workgroup_index() % units * divide_up(workgroup_count(), units) + workgroup_index() / units;
}

template <class Lds, bool Flat>
struct EntropyDecode {
  using Model = ContextModel<Flat>;

  // Tables in LDS are worth their room only if a whole compute unit shares them. Without them, a workgroup
  // has as many waves as 64 KB have room for, so that few workgroups share a unit.
  static constexpr int threads = Lds::token_tables > 0 ? 1024 : Flat ? 128 : 16 * min_wave_width;
  static constexpr int min_workgroups = Flat ? 1 : 1024 / threads;
  struct Shared {
    TokenTables<Lds::token_tables> token_tables;
    DecoderShared<Flat> waves[threads / min_wave_width];
    uint32_t next_checksum, next_fill;
  };
  // That makes 16 waves on each of an MI300X's 304 compute units, so a batch's 4,096 blocks are all resident.
  static_assert(!builds_for_amd || Lds::token_tables > 0 ||
                min_workgroups * sizeof(Shared) <= smallest_lds_bytes);

  Target target;
  GroupedLevels groups;
  const ans::Tables* tables;
  uint32_t compute_units;
  bool is_second = false;

  UNDULA_DEVICE bool is_idle() const { return Flat && is_second && !target.control->coding.lapped; }

  UNDULA_DEVICE void prepare(Shared& shared) const {
    if (thread_index() == 0) shared.next_checksum = shared.next_fill = 0;
    shared.token_tables.template load<threads>(*tables);
  }

  // Returns false if the body is malformed or of an unknown kind.
  UNDULA_DEVICE bool decode_body(Shared& shared, DecoderShared<Flat>& own, uint32_t local,
                                 const uint32_t* body, uint32_t length) const {
    const ans::Parts parts =
        ans::find_parts(body, length, sample_bytes(target.window.type) / 4, target.control->coding.lapped);
    const ans::BlockHeader header = ans::header_of(wave_uniform(body[0]));
    if (!parts.valid || header.log_lanes == ans::no_lanes) return parts.valid;
    const Grid& grid = target.batch.grid;
    const uint32_t block = target.batch.first + local;
    const int tiles = Flat ? slice_count(grid, place_of(grid, block)) : 0;
    if (!ans::Grouping{Flat}.allows(header, tiles)) return false;
    const bool partial = own.model.find_edges(grid, block);
    const uint32_t* words = body + parts.rans_start;
    int32_t* levels = groups.levels + size_t(local) * block_samples;
    if constexpr (!Flat) {
      if (1 << header.log_lanes > wave_width()) {
        return BlockDecoder<Flat, 2, Lds::token_tables>(own, *tables, shared.token_tables, header, words,
                                                        parts.half_words)
            .decode(partial, tiles, levels);
      }
    }
    return BlockDecoder<Flat, 1, Lds::token_tables>(own, *tables, shared.token_tables, header, words,
                                                    parts.half_words)
        .decode(partial, tiles, levels);
  }

  // A block that fails is left with no significant group and a header of 0, so the later kernels need no
  // test.
  UNDULA_DEVICE void decode_block(Shared& shared, uint32_t local, const uint32_t* body,
                                  uint32_t words) const {
    DecoderShared<Flat>& own = shared.waves[wave_uniform(wave_index())];
    Model::for_each_quad([&](int i) { own.model.quad(i) = {}; });
    wave_sync();
    const bool valid = decode_body(shared, own, local, body, words);
    auto* out = reinterpret_cast<Quad<uint32_t>*>(groups.contexts + local * Model::group_count);
    Model::for_each_quad([&](int i) {
      // Choosing between two quads instead would put one in scratch memory on AMD.
      if (!valid) own.model.quad(i) = {};
      out[i] = own.model.quad(i);
    });
    if (lane_index() != 0) return;
    const ans::BlockHeader header = ans::header_of(body[0]);
    groups.blocks[local] = {valid ? body[0] : 0, 0};
    if (!valid)
      atomic_max(target.batch.fault, header.kind > ans::last_known_kind ? later_block_kind : malformed_block);
    if (valid && header.lists != 0) atomic_or(&target.control->has_outliers, 1);
  }

  // Returns how many workgroups decode. If that is all of them, all of them also fill. A chain whose tables
  // are in LDS makes fewer loads, so it takes more uncoded blocks before the division pays.
  UNDULA_DEVICE static uint32_t decoding_workgroups(uint32_t coded, uint32_t uncoded) {
    const bool divides = (Lds::token_tables > 0 ? 1 : 3) * uncoded > coded;
    return divides ? divide_up(workgroup_count() * coded, coded + uncoded) : workgroup_count();
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if ((target.batch.grid.rank < 3 && target.control->coding.lapped) != Flat) return;
    const uint32_t coded = target.control->coded_count;
    const uint32_t uncoded = target.control->uncoded_count;
    const uint32_t own = workgroup_by_unit(compute_units), decoders = decoding_workgroups(coded, uncoded);
    const uint32_t number = own < decoders ? block_of_wave({own, decoders}) : coded;
    const bool has_block = number < coded;
    const uint32_t local = has_block ? target.sorted.coded[number] : 0;
    const StoredBody stored = target.batch.bodies[local];
    const uint32_t* body = target.batch.stream + stored.start;
    if (has_block) prefetch(body + min<uint32_t>(32 * lane_index(), stored.words - 1));
    barrier();  // this waits for `prepare`
    if (wave_any(has_block)) decode_block(shared, local, body, wave_uniform(stored.words));
    verify_share(target, shared.next_checksum, coded, uncoded);
    const uint32_t first_filler = decoders < workgroup_count() ? decoders : 0;
    if (own >= first_filler)
      fill_share(target, shared.next_fill, uncoded, {own - first_filler, workgroup_count() - first_filler});
  }
};

template <class Lds, bool Flat = false>
void run_decoder(const Launcher& launcher, const char* variant, const Machine& machine,
                 const EntropyDecode<Lds, Flat>& kernel) {
  run(launcher, "coder", variant, kernel,
      coder_workgroups(machine, kernel.threads, kernel.target.batch.count));
}

}  // namespace

void entropy_decode(const Launcher& launcher, const Machine& machine, const Target& target,
                    ans::Grouping grouping, const GroupedLevels& groups, const ans::Tables* tables,
                    bool is_second) {
  if (grouping.flat)
    return run_decoder<SmallLds, true>(launcher, "a wave per block", machine,
                                       {target, groups, tables, machine.compute_units, is_second});
  if constexpr (builds_sm_90_kernels) {
    if (machine.config.lds_token_tables > 0 && machine.has_large_lds())
      return run_decoder<Sm90Lds>(launcher, "a wave per block, tables in LDS", machine,
                                  {target, groups, tables, machine.compute_units});
  }
  run_decoder<SmallLds>(launcher, "a wave per block", machine,
                        {target, groups, tables, machine.compute_units});
}

}  // namespace undula::gpu
