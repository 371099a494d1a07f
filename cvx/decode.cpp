#include <algorithm>
#include <cstring>

#include "core/float_mode.hpp"
#include "cvx/blocks.hpp"
#include "cvx/codec.hpp"
#include "cvx/tokens.hpp"
#include "cvx/transform.hpp"

namespace undula::cvx {
namespace {

TokensRead read_block(const StoredBlock& stored, std::span<float> coefficients) {
  if (!stored.raw) return read_tokens(stored.bytes, stored.mulfac, coefficients);
  if (stored.bytes.size() < coefficients.size_bytes()) {
    refuse_stream("a raw block ends past the end, as if it were cut short");
  }
  std::memcpy(coefficients.data(), stored.bytes.data(), coefficients.size_bytes());
  return {coefficients.size_bytes(), false};
}

Shape shape_of(Triple extent, int axes) {
  const int64_t extents[] = {extent.z, extent.y, extent.x};
  Shape shape = {.axes = axes};
  std::copy(extents + 3 - axes, extents + 3, shape.extent);
  return shape;
}

}  // namespace

bool looks_like_stream(Bytes stream) {
  return stream.size() >= header_bytes && why_invalid(layout_in(stream)) == nullptr;
}

Header inspect(Bytes stream) {
  const DefaultFloatMode mode;
  const Container container(stream);
  const Layout& layout = container.layout();
  // The stream does not store its length, so only decoding its last block shows where it ends.
  const StoredBlock last = container.block(container.last_in_payload());
  std::vector<float> coefficients(layout.block_samples());
  const size_t end = size_t(last.bytes.data() - stream.data()) + read_block(last, coefficients).bytes;
  Header header;
  header.shape = shape_of(layout.extent, container.axes(end));
  header.codec = Codec::cvx;
  header.rank = layout.block.z == 1 ? 2 : 3;
  header.quantization.step = 1.0 / layout.mulfac;
  header.blocks = uint32_t(layout.blocks());
  header.payload_bytes = end - layout.payload_start();
  header.stream_bytes = end + spare_bytes;
  return header;
}

void decode(Bytes stream, float* packed, int threads) {
  const DefaultFloatMode mode;
  const Container container(stream);
  const Layout& layout = container.layout();
  for_each_block(layout, threads, [&](uint32_t number, std::span<float> block) {
    if (!read_block(container.block(number), block).all_zero) inverse_transform(layout.block, block.data());
    for_each_row(layout, number, [&](int64_t to, int64_t from, int64_t length) {
      std::copy_n(&block[from], length, packed + to);
    });
  });
}

}  // namespace undula::cvx
