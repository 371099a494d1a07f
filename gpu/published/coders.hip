#include "gpu/published/coders.hpp"

#include "gpu/published/bitmap.hpp"
#include "gpu/published/octree_ans.hpp"
#include "gpu/published/quadtree_decoder.hpp"
#include "gpu/published/quadtree_encoder.hpp"
#include "gpu/published/segrle.hpp"
#include "gpu/published/twolevel.hpp"
#include "gpu/published/zline.hpp"

namespace undula::gpu {
namespace {

using namespace coders;

template <class Launch>
struct Variant {
  const char* name;
  uint32_t threads;
  size_t lds_bytes;
  Launch* launch;
};

using Encoder = Variant<void(const EncodeBatch&, const SparseLevels&, Queue)>;
using Decoder = Variant<void(const DecodeBatch&, const SparseLevels&, uint32_t, Queue)>;

template <class Coder>
Encoder encoder(const char* name) {
  return {name, Coder::threads, lds_bytes_of<Coder>,
          [](const EncodeBatch& batch, const SparseLevels& levels, Queue queue) {
            launch(EncodeKernel<Coder>{batch, levels}, batch.count, queue);
          }};
}

template <class Coder>
Decoder decoder(const char* name) {
  return {name, Coder::threads, lds_bytes_of<Coder>,
          [](const DecodeBatch& batch, const SparseLevels& levels, uint32_t max_words, Queue queue) {
            launch(DecodeKernel<Coder>{batch, levels, max_words}, batch.count, queue);
          }};
}

Encoder twolevel_encoder(const Tuning& tuning) {
  if (tuning.plain_coder == 1) return encoder<PlainTwoLevelEncoder>("twolevel, plain");
  if (tuning.slab_planes == side) return encoder<LargeTwoLevelEncoder>("twolevel, staged in large LDS");
  return encoder<SmallTwoLevelEncoder>("twolevel, staged in 64 KB");
}

struct Coders {
  Encoder encoder;
  Decoder decoder;
};

template <class Encode, class Decode>
Coders both(const char* name) {
  return {encoder<Encode>(name), decoder<Decode>(name)};
}

Coders coders_of(Codec codec, int rank, const Tuning& tuning) {
  if (rank == 2 && codec == Codec::zline) return both<ZlineEncoder<2>, ZlineDecoder<2>>("zline tiles");
  if (rank == 2 && codec == Codec::quadtree) return both<QuadtreeEncoder, QuadtreeDecoder>("quadtree");
  if (rank == 3) {
    if (codec == Codec::zline) return both<ZlineEncoder<3>, ZlineDecoder<3>>("zline");
    if (codec == Codec::segrle) return both<SegrleEncoder, SegrleDecoder>("segrle");
    if (codec == Codec::bitmap) return both<BitmapEncoder, BitmapDecoder>("bitmap");
    if (codec == Codec::bitmap_line) return both<BitmapLineEncoder, BitmapLineDecoder>("bitmap-line");
    if (codec == Codec::twolevel) return {twolevel_encoder(tuning), decoder<TwoLevelDecoder>("twolevel")};
    if (codec == Codec::octree_line) return both<OctreeLineEncoder, OctreeLineDecoder>("octree-line");
    if (codec == Codec::octree) return both<OctreeEncoder, OctreeDecoder>("octree");
    if (codec == Codec::octree_ans) return both<OctreeAnsEncoder, OctreeAnsDecoder>("octree-ans");
  }
  throw Failure(Fault::unsupported, "this codec has no GPU coder for rank " + std::to_string(rank));
}

template <class Launch>
Stage stage_of(const char* name, const Variant<Launch>& variant, uint32_t blocks) {
  return {name, variant.name, blocks, variant.threads, variant.lds_bytes, 0};
}

}  // namespace

void encode_levels(Codec codec, const EncodeBatch& batch, const SparseLevels& levels, const Tuning& tuning,
                   void* queue) {
  coders_of(codec, batch.grid.rank, tuning).encoder.launch(batch, levels, queue);
}

void decode_levels(Codec codec, const DecodeBatch& batch, const SparseLevels& levels, void* queue) {
  const int rank = batch.grid.rank;
  coders_of(codec, rank, {}).decoder.launch(batch, levels, max_body_words(codec, rank), queue);
}

Stage encode_stage(Codec codec, int rank, uint32_t blocks, const Tuning& tuning) {
  return stage_of("coder", coders_of(codec, rank, tuning).encoder, blocks);
}

Stage decode_stage(Codec codec, int rank, uint32_t blocks, const Tuning& tuning) {
  return stage_of("coder", coders_of(codec, rank, tuning).decoder, blocks);
}

}  // namespace undula::gpu
