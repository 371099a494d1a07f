// Entropy encoder of `ans`. Twin: reference_cpu/ans/entropy.cpp.
//
// Reads    each block's contexts and levels, in scratch
// Writes   each block's header and rANS stream into its staged body, and the body's size
// Threads  one wave per block, one rANS state per lane
// LDS      each wave's context model
//
// A block's symbols form a serial chain, so the densest block sets the kernel's time.
#include "gpu/ans/entropy_encode.hpp"

#include "core/lapped/choices.hpp"
#include "core/packed/ans_body.hpp"
#include "gpu/ans/entropy.hpp"

namespace undula::gpu {
namespace {

// Returns the number of half words in the stream.
template <int Depth, int Cells, bool Turns, bool Flat>
UNDULA_DEVICE uint32_t encode_stream(ContextModel<Flat>& model, const ans::Tables& tables,
                                     const EncoderJob& job) {
  UNDULA_KEEP_LOOP
  for (int attempt = 0;; ++attempt) {
    BlockEncoder<Flat, Depth, Cells, Turns> encoder(model, tables, job, attempt);
    if (encoder.encode()) return encoder.half_words();
  }
}

template <bool Flat>
UNDULA_DEVICE uint32_t encode_at_any_width(ContextModel<Flat>& model, const ans::Tables& tables,
                                           const EncoderJob& job) {
  if constexpr (Flat) {
    return encode_stream<1, 1, true>(model, tables, job);
  } else {
    const bool has_all_lanes = 1 << job.header.log_lanes == max_lanes;
    if (wave_width() == 32)
      return has_all_lanes ? encode_stream<2, 2, false>(model, tables, job)
                           : encode_stream<1, 2, true>(model, tables, job);
    return has_all_lanes ? encode_stream<1, 1, false>(model, tables, job)
                         : encode_stream<1, 1, true>(model, tables, job);
  }
}

// Fills in what the header says of the groups, and starts their levels on the way into the cache.
template <bool Flat>
UNDULA_DEVICE void describe_groups(const ContextModel<Flat>& model, EncoderJob& job) {
  uint32_t reached = 0;  // a byte for each of a, b and r, with a bit for each coordinate that a group has
  uint32_t peak = 0;
  for (int i = lane_index(); i < job.significant; i += wave_width()) {
    const uint32_t group = model.significant[i];
    const uint32_t along_b = Flat ? group / ans::group_count : group / 8 % 8;
    reached |= 1U << group / 64 % 8 | 0x100U << along_b | 0x10000U << group % 8;
    peak = max<uint32_t>(peak, model.contexts[group]);
    if (i >= job.prefetched_groups && 1 << job.header.log_lanes == max_lanes) continue;
    prefetch(job.levels + group * model.group_size);
    if (!Flat) prefetch(job.levels + group * model.group_size + model.group_size / 2);
  }
  reached = wave_or(reached);
  job.header.last_a = bit_length(reached & 0xFF) - 1;
  job.header.last_b = bit_length(reached >> 8 & 0xFF) - 1;
  job.header.last_r = bit_length(reached >> 16) - 1;
  job.header.peak_context = wave_max(peak);
}

template <bool Flat>
struct EntropyEncode {
  using Model = ContextModel<Flat>;

  // Smaller workgroups would all land on the first compute units that the kernel before leaves. The models of
  // flat groups take four times the LDS, though.
  static constexpr int threads = Flat ? 128 : 1024;
  struct Shared {
    Model models[threads / min_wave_width];
  };

  Gate gate;
  SampleType type;
  EncodeBatch batch;
  GroupedLevels groups;
  const ans::Tables* tables;
  int prefetched_groups;

  // Copies a block's contexts into the model, and returns how many layers may have a significant group.
  UNDULA_DEVICE int load_contexts(Model& model, uint32_t local) const {
    const auto* contexts =
        reinterpret_cast<const Quad<uint32_t>*>(groups.contexts + local * Model::group_count);
    uint32_t layers = 0;
    Model::for_each_quad([&](int i) {
      const Quad<uint32_t> own = model.quad(i) = contexts[i];
      if ((own.at[0] | own.at[1] | own.at[2] | own.at[3]) != 0) layers = i / 4 + 1;  // a layer has four quads
    });
    return int(wave_max(layers));
  }

  // Appends the rANS stream to a body of `words` words, and returns the stream's length.
  UNDULA_DEVICE uint32_t append_stream(Model& model, uint32_t local, int layers, uint32_t words,
                                       uint32_t limit, ans::BlockHeader& header) const {
    const uint32_t block = batch.first + local;
    EncoderJob job = {.header = header,
                      .significant = model.list_significant_groups(layers),
                      .partial = false,
                      .tiles = Flat ? slice_count(batch.grid, place_of(batch.grid, block)) : 0,
                      .prefetched_groups = prefetched_groups,
                      .levels = groups.levels + size_t(local) * block_samples,
                      .words = batch.bodies + size_t(local) * max_coded_words + words,
                      .room = limit - min(words, limit)};
    header.log_lanes = job.header.log_lanes = ans::log_lanes_for(job.significant, header.kind, {Flat});
    if (job.significant == 0) return 0;
    describe_groups(model, job);
    job.partial = model.find_edges(batch.grid, block);
    const uint32_t half_words = encode_at_any_width(model, *tables, job);
    header = job.header;
    header.odd_half_words = half_words % 2;
    return rans_stream_words(half_words, 1 << header.log_lanes);
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const uint32_t local = block_of_wave({workgroup_index(), workgroup_count()});
    if (local >= batch.count || gate.is_closed()) return;
    Model& model = shared.models[wave_uniform(wave_index())];
    ans::BlockHeader header = ans::header_of(groups.blocks[local].header);
    uint32_t words = groups.blocks[local].words;
    const uint32_t limit =
        gate.lapped ? lapped::word_limit : ans::word_limit(raw_words(batch.grid, type, batch.first + local));
    const int layers = load_contexts(model, local);
    wave_sync();
    if (words != raw_block && ans::is_coded(header, gate.lapped))
      words += append_stream(model, local, layers, words, limit, header);
    if (lane_index() != 0) return;
    batch.bodies[size_t(local) * max_coded_words] = ans::word_of(header);
    batch.sizes[local] = words == 1       ? StagedSize{empty_entry, 0}
                         : words >= limit ? StagedSize{raw_entry, 0}
                                          : StagedSize{words, 4 * words};
  }
};

template <bool Flat>
void run_encoder(const Launcher& launcher, const Machine& machine, const EntropyEncode<Flat>& kernel) {
  run(launcher, "coder", "a wave per block", kernel,
      coder_workgroups(machine, kernel.threads, kernel.batch.count));
}

}  // namespace

void entropy_encode(const Launcher& launcher, const Machine& machine, const Source& source,
                    const EncodeBatch& batch, const GroupedLevels& groups, const ans::Tables* tables) {
  const SampleType type = source.field.type;
  const int prefetched = machine.config.prefetched_groups;
  if (source.coding.lapped && batch.grid.rank < 3)
    return run_encoder<true>(launcher, machine, {source.gate(), type, batch, groups, tables, prefetched});
  run_encoder<false>(launcher, machine, {source.gate(), type, batch, groups, tables, prefetched});
}

}  // namespace undula::gpu
