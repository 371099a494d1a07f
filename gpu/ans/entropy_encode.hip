// Entropy encoder of `ans`. Twin: reference_cpu/ans/entropy.cpp.
//
// Reads    each block's contexts and levels, in scratch
// Writes   each block's header and rANS stream into its staged body, and the body's size
// Threads  one wave per block, one rANS state per lane
// LDS      each wave's context model
//
// A block's symbols form a serial chain, so the densest block sets the kernel's time.
#include "gpu/ans/entropy_encode.hpp"

#include "core/ans/choices.hpp"
#include "core/packed/ans_body.hpp"
#include "gpu/ans/entropy.hpp"

namespace undula::gpu {
namespace {

// Returns the number of half words in the stream.
template <int Depth, int Cells>
UNDULA_DEVICE uint32_t encode_stream(ContextModel& model, const ans::Tables& tables, const EncoderJob& job) {
  UNDULA_KEEP_LOOP
  for (int attempt = 0;; ++attempt) {
    BlockEncoder<Depth, Cells> encoder(model, tables, job, attempt);
    if (encoder.encode()) return encoder.half_words();
  }
}

// Fills in what the header says of the groups, and starts their levels on the way into the cache.
UNDULA_DEVICE void describe_groups(const ContextModel& model, EncoderJob& job) {
  uint32_t reached = 0;  // a byte for each of a, b and r, with a bit for each coordinate that a group has
  uint32_t peak = 0;
  for (int i = lane_index(); i < job.significant; i += wave_width()) {
    const uint32_t group = model.significant[i];
    reached |= 1U << group / 64 | 0x100U << group / 8 % 8 | 0x10000U << group % 8;
    peak = max<uint32_t>(peak, model.contexts[group]);
    if (i >= job.prefetched_groups && 1 << job.header.log_lanes == max_lanes) continue;
    prefetch(job.levels + group * ans::group_size);
    prefetch(job.levels + group * ans::group_size + ans::group_size / 2);
  }
  reached = wave_or(reached);
  job.header.last_a = bit_length(reached & 0xFF) - 1;
  job.header.last_b = bit_length(reached >> 8 & 0xFF) - 1;
  job.header.last_r = bit_length(reached >> 16) - 1;
  job.header.peak_context = wave_max(peak);
}

struct EntropyEncode {
  // Smaller workgroups would all land on the first compute units that the kernel before leaves.
  static constexpr int threads = 1024;
  struct Shared {
    ContextModel models[threads / 32];
  };

  SampleType type;
  EncodeBatch batch;
  GroupedLevels groups;
  const ans::Tables* tables;
  int prefetched_groups;

  // Appends the rANS stream to a body of `words` words, and returns the stream's length.
  UNDULA_DEVICE uint32_t append_stream(ContextModel& model, uint32_t local, int layers, uint32_t words,
                                       uint32_t limit, ans::BlockHeader& header) const {
    EncoderJob job = {.header = header,
                      .significant = model.list_significant_groups(layers),
                      .partial = false,
                      .prefetched_groups = prefetched_groups,
                      .levels = groups.levels + size_t(local) * block_samples,
                      .words = batch.bodies + size_t(local) * max_coded_words + words,
                      .room = limit - min(words, limit)};
    header.log_lanes = job.header.log_lanes = ans::log_lanes_for(job.significant, header.kind, {false});
    if (job.significant == 0) return 0;
    describe_groups(model, job);
    job.partial = model.find_edges(batch.grid, batch.first + local);
    const int lanes = 1 << header.log_lanes;
    const uint32_t half_words = lanes < max_lanes    ? encode_stream<1, 2>(model, *tables, job)
                                : wave_width() == 32 ? encode_stream<2, 2>(model, *tables, job)
                                                     : encode_stream<1, 1>(model, *tables, job);
    header = job.header;
    header.odd_half_words = half_words % 2;
    return rans_stream_words(half_words, lanes);
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const uint32_t local = block_of_wave();
    if (local >= batch.count) return;
    ContextModel& model = shared.models[wave_uniform(wave_index())];
    // Each of 32 lanes copies 16 contexts, so four lanes hold one layer.
    const auto* contexts =
        reinterpret_cast<const Quad<uint32_t>*>(groups.contexts + local * ans::group_count);
    const Quad<uint32_t> own = contexts[lane_index() % 32];
    reinterpret_cast<Quad<uint32_t>*>(model.contexts)[lane_index() % 32] = own;

    ans::BlockHeader header = ans::header_of(groups.blocks[local].header);
    uint32_t words = groups.blocks[local].words;
    const uint32_t limit = ans::word_limit(raw_words(batch.grid, type, batch.first + local));
    const bool any_significant = (own.at[0] | own.at[1] | own.at[2] | own.at[3]) != 0;
    const int layers = divide_up(bit_length(uint32_t(ballot(any_significant))), 4);
    wave_sync();
    if (words != raw_block && ans::is_coded(header, false))
      words += append_stream(model, local, layers, words, limit, header);
    if (lane_index() != 0) return;
    batch.bodies[size_t(local) * max_coded_words] = ans::word_of(header);
    batch.sizes[local] = words == 1       ? StagedSize{empty_entry, 0}
                         : words >= limit ? StagedSize{raw_entry, 0}
                                          : StagedSize{words, 4 * words};
  }
};

}  // namespace

void entropy_encode(const Launcher& launcher, const Machine& machine, SampleType type,
                    const EncodeBatch& batch, const GroupedLevels& groups, const ans::Tables* tables) {
  run(launcher, "coder", "a wave per block",
      EntropyEncode{type, batch, groups, tables, machine.config.prefetched_groups},
      coder_workgroups(machine, EntropyEncode::threads, batch.count));
}

}  // namespace undula::gpu
