// Dequantizer, inverse transform and store of `ans`. Twin: reference_cpu/ans/quantizer.cpp.
//
// Reads    the header, contexts and levels of each coded block, in scratch
// Writes   the block's samples in the caller's window, before any outlier list applies
// Threads  one persistent workgroup per compute unit, one thread per line of a block
// LDS      a slab of the block, the schedule of blocks, and the contexts of this block and the next
#include "core/packed/ans_body.hpp"
#include "gpu/ans/quantizer.hpp"
#include "gpu/block_store.hpp"

namespace undula::gpu {
namespace {

using namespace ans;

template <class Sample, class Lds>
struct ReconstructGroups {
  static constexpr int threads = block_lines;
  // What the coder left of a block. The last waves, whose planes are seldom significant, fetch it a block
  // ahead.
  struct Summary {
    alignas(8) uint32_t contexts[ans::group_count / 4];
    uint32_t header;
  };

  struct Shared {
    StoreShared<Lds> store;
    Summary summaries[2];
    // These are here and not in registers, of which a line and its transform leave few.
    Quantization quantization;
    Scaling<Sample> scaling;
  };

  Target target;
  GroupedLevels groups;
  const Matrices* matrices;

  UNDULA_DEVICE void fetch_summary(uint32_t local, Summary& summary) const {
    // The last 128 threads take four contexts each, and ask for the two cache lines of each significant
    // group.
    const int i = thread_index() - (threads - ans::group_count / 4);
    if (i == -1) summary.header = groups.blocks[local].header;
    if (i < 0) return;
    const uint32_t contexts = summary.contexts[i] =
        reinterpret_cast<const uint32_t*>(groups.contexts + local * ans::group_count)[i];
    const int32_t* levels = groups.levels + size_t(local) * block_samples + 4 * group_size * i;
    UNDULA_UNROLL
    for (int half = 0; half < 8; ++half) {
      if ((contexts >> half / 2 * 8 & 0xFF) != 0) prefetch(levels + half * group_size / 2);
    }
  }

  UNDULA_DEVICE static LineContexts contexts_in(const Summary& summary) {
    return line_contexts(reinterpret_cast<const uint8_t*>(summary.contexts));
  }

  // Between two blocks a slab of all planes is free, so a line's levels wait in its plane. They are asked for
  // before the stores of the block before, or they would queue behind them.
  UNDULA_DEVICE static Quad<int32_t>* staged_levels(Shared& shared) {
    return reinterpret_cast<Quad<int32_t>*>(&shared.store.slab.planes[major_index()]) + minor_index();
  }

  UNDULA_DEVICE void stage_levels(Shared& shared, uint32_t local, const Summary& summary) const {
    const LineContexts contexts = contexts_in(summary);
    if (Lds::planes < side || !wave_any(contexts.bytes != 0)) return;
    const Quad<int32_t>* levels = opaque(line_levels(groups, local));
    Quad<int32_t>* staged = staged_levels(shared);
    UNDULA_UNROLL
    for (int i = 0; i < side / 4; ++i) {
      if (contexts.is_significant(i)) start_copy(staged + side * i, levels + 16 * i);
    }
  }

  UNDULA_DEVICE Sample offset_of(uint32_t local, BlockHeader header) const {
    return header.has_offset != 0
               ? read_sample<Sample>(target.batch.stream + target.batch.bodies[local].start + 1)
               : 0;
  }

  // `Common` says that the block is known to be full and under the DCT.
  template <bool Common>
  UNDULA_DEVICE void reconstruct(Shared& shared, const BlockIterator<ListedBlocks>& blocks,
                                 ColumnWriter<Sample, Lds>& writer) const {
    const int current = blocks.parity();
    const Summary& summary = shared.summaries[current];
    if (blocks.has_next()) fetch_summary(blocks.next_local(), shared.summaries[current ^ 1]);
    writer.prepare(blocks);
    // A malformed block has no significant group and no offset, and the call has failed anyway.
    const BlockHeader header = header_of(summary.header);
    const int rank = target.window.grid.rank;
    const LineTransform transform = Common ? LineTransform{.rank = rank, .basis = Basis::dct}
                                           : LineTransform{.rank = rank,
                                                           .basis = basis_of(header.kind),
                                                           .has_short_lines = true,
                                                           .matrices = matrices};
    const LineContexts contexts = contexts_in(summary);
    const auto fetch = [&](Line& line) {
      const auto dequantize = Dequantizer::of(shared.quantization, shared.scaling.step, header);
      if (Lds::planes < side)
        return dequantize_line(line_levels(groups, blocks.local()), contexts, dequantize, line);
      finish_copies();
      dequantize_line<side>(staged_levels(shared), contexts, dequantize, line);
      wave_sync();
    };
    Line column;
    inverse_block(shared.store.slab, shared.store.zero_planes, transform,
                  Common ? LineLengths{} : blocks.template view<Sample>().lengths,
                  wave_any(contexts.bytes != 0), fetch, column);
    if (wave_any(blocks.has_next())) stage_levels(shared, blocks.next_local(), shared.summaries[current ^ 1]);
    writer.write(blocks, true, offset_of(blocks.local(), header), column);
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const uint32_t count = target.control->coding.lapped ? 0 : target.control->coded_count;
    BlockIterator blocks(shared.store.schedule, target.window, count,
                         ListedBlocks{target.batch.first, target.sorted.coded},
                         ColumnWriter<Sample, Lds>::run_length(target.window.grid, count));
    if (!blocks.advance()) return;
    if (thread_index() == 0) {
      shared.quantization = target.control->coding.quantization;
      shared.scaling = Scaling<Sample>::of(shared.quantization.step);
    }
    ColumnWriter writer(shared.store, shared.scaling);
    shared.store.zero_planes.forget();
    fetch_summary(blocks.local(), shared.summaries[0]);
    barrier();
    stage_levels(shared, blocks.local(), shared.summaries[0]);
    const auto is_common = [&] {
      return wave_any(blocks.is_full_block() &&
                      header_of(shared.summaries[blocks.parity()].header).kind == dct_kind);
    };
    // The common case has a loop of its own, which keeps it clear of the registers that the others spill.
    do {
      while (is_common()) {
        reconstruct<true>(shared, blocks, writer);
        if (!blocks.advance()) return;
      }
      reconstruct<false>(shared, blocks, writer);
    } while (blocks.advance());
  }
};

}  // namespace

void reconstruct_groups(const Launcher& launcher, const Machine& machine, const Target& target,
                        const GroupedLevels& groups, const Matrices* matrices) {
  run_inverse<ReconstructGroups>(launcher, machine, target, groups, matrices);
}

}  // namespace undula::gpu
