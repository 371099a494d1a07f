// Chooses and launches the coder of a published codec. Twin: reference_cpu/published/coders.cpp.
//
// The oracle runs any significance part and then any value part. Here, a coder is one kernel that overlaps
// its parts, so each combination has its own. The files that hold them say what they read and write:
//
//   combined/      the coders that join a part from significance/ with one from values/
//   run_length/    the coders whose tokens serve as both
//   byte_rans.hpp  the coder that goes around another
#include "gpu/published/coders.hpp"

#include "gpu/published/byte_rans.hpp"
#include "gpu/published/combined/flat_masks.hpp"
#include "gpu/published/combined/occupied_masks_line_widths.hpp"
#include "gpu/published/combined/octree_line_widths.hpp"
#include "gpu/published/combined/octree_pfor.hpp"
#include "gpu/published/combined/quadtree_pfor.hpp"
#include "gpu/published/run_length/line_runs.hpp"
#include "gpu/published/run_length/segment_runs.hpp"

namespace undula::gpu {
namespace {

using namespace coders;

template <class Launch>
struct Variant {
  const char* suffix;  // what a list of stages shows after the codec's name
  uint32_t threads;
  size_t lds_bytes;
  Launch* launch;
};

using Encoder = Variant<void(const EncodeBatch&, const SparseLevels&, Queue)>;
using Decoder = Variant<void(const DecodeBatch&, const SparseLevels&, uint32_t, Queue)>;

template <class Coder>
Encoder encoder(const char* suffix) {
  return {suffix, Coder::threads, lds_bytes_of<Coder>,
          [](const EncodeBatch& batch, const SparseLevels& levels, Queue queue) {
            launch(EncodeKernel<Coder>{batch, levels}, batch.count, queue);
          }};
}

template <class Coder>
Decoder decoder(const char* suffix) {
  return {suffix, Coder::threads, lds_bytes_of<Coder>,
          [](const DecodeBatch& batch, const SparseLevels& levels, uint32_t max_words, Queue queue) {
            launch(DecodeKernel<Coder>{batch, levels, max_words}, batch.count, queue);
          }};
}

struct Coders {
  Encoder encoder;
  Decoder decoder;
};

template <class Encode, class Decode>
Coders both(const char* encoder_suffix = "") {
  return {encoder<Encode>(encoder_suffix), decoder<Decode>("")};
}

// A slab of 32 planes means that the GPU has a large LDS.
bool has_large_lds(const Tuning& tuning) { return tuning.slab_planes == side; }

template <int Rank>
Coders line_runs(const Tuning& tuning, const char* suffix) {
  return {encoder<LineRunsEncoder<Rank>>(suffix),
          has_large_lds(tuning) ? decoder<LineRunsDecoder<Rank, block_lines>>(suffix)
                                : decoder<LineRunsDecoder<Rank, block_lines / 2>>(suffix)};
}

// This is the one place that chooses among the coders and their variants.
Coders coders_of(const CodecRow& row, int rank, const Tuning& tuning) {
  using Significance = SignificancePart;
  using Values = ValuePart;
  // The GPU's quantizer has only the published transform.
  const bool possible =
      row.family == Family::published && row.takes_rank(rank) && row.parts.basis == Basis::padded_wavelet;
  const auto is = [&](int its_rank, Significance significance, Values values, bool byte_rans = false) {
    return possible && rank == its_rank && row.parts.significance == significance &&
           row.parts.values == values && row.parts.byte_rans == byte_rans;
  };

  if (is(2, Significance::line_runs, Values::tokens)) return line_runs<2>(tuning, " tiles");
  if (is(2, Significance::quadtree, Values::pfor)) return both<QuadtreePforEncoder, QuadtreePforDecoder>();
  if (is(3, Significance::line_runs, Values::tokens)) return line_runs<3>(tuning, "");
  if (is(3, Significance::segment_runs, Values::tokens))
    return both<SegmentRunsEncoder, SegmentRunsDecoder>();
  if (is(3, Significance::flat_masks, Values::block_width))
    return both<FlatBlockWidthEncoder, FlatBlockWidthDecoder>();
  if (is(3, Significance::flat_masks, Values::line_widths))
    return both<FlatLineWidthsEncoder, FlatLineWidthsDecoder>();
  if (is(3, Significance::occupied_masks, Values::occupied_line_widths)) {
    if (tuning.plain_coder == 1) return both<DirectTwoLevelEncoder, TwoLevelDecoder>(", plain");
    if (has_large_lds(tuning)) return both<LargeTwoLevelEncoder, TwoLevelDecoder>(", staged in large LDS");
    return both<SmallTwoLevelEncoder, TwoLevelDecoder>(", staged in 64 KB");
  }
  if (is(3, Significance::octree, Values::occupied_line_widths))
    return both<OctreeLineWidthsEncoder, OctreeLineWidthsDecoder>();
  if (is(3, Significance::octree, Values::pfor)) return both<OctreePforEncoder, OctreePforDecoder>();
  if (is(3, Significance::octree, Values::pfor, /*byte_rans=*/true))
    return both<ByteRansEncoder<OctreePforEncoder>, ByteRansDecoder<OctreePforDecoder>>();
  throw Failure(Fault::unsupported, "the codec " + std::string(row.name) + " has no GPU kernels for rank " +
                                        std::to_string(rank));
}

template <class Launch>
Stage stage_of(const CodecRow& row, const Variant<Launch>& variant, uint32_t blocks) {
  return {"coder", std::string(row.name) + variant.suffix, blocks, variant.threads, variant.lds_bytes, 0};
}

}  // namespace

void encode_levels(Codec codec, const EncodeBatch& batch, const SparseLevels& levels, const Tuning& tuning,
                   void* queue) {
  coders_of(row_of(codec), batch.grid.rank, tuning).encoder.launch(batch, levels, queue);
}

void decode_levels(Codec codec, const DecodeBatch& batch, const SparseLevels& levels, const Tuning& tuning,
                   void* queue) {
  const CodecRow& row = row_of(codec);
  const int rank = batch.grid.rank;
  coders_of(row, rank, tuning).decoder.launch(batch, levels, max_body_words(row.parts, rank), queue);
}

Stage encode_stage(Codec codec, int rank, uint32_t blocks, const Tuning& tuning) {
  return stage_of(row_of(codec), coders_of(row_of(codec), rank, tuning).encoder, blocks);
}

Stage decode_stage(Codec codec, int rank, uint32_t blocks, const Tuning& tuning) {
  return stage_of(row_of(codec), coders_of(row_of(codec), rank, tuning).decoder, blocks);
}

}  // namespace undula::gpu
