#include "experiments/metrics/differences.hpp"

#include <algorithm>
#include <cstring>

#include "experiments/metrics/errors.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

size_t first_difference(Bytes a, Bytes b) {
  return size_t(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
}

std::string byte_text(Bytes bytes, size_t at) {
  return at < bytes.size() ? std::to_string(int(bytes[at])) : "the end";
}

std::string sample_text(const Array& array, uint64_t at) {
  return io::number_text(array.type == SampleType::f32 ? static_cast<const float*>(array.data)[at]
                                                       : static_cast<const double*>(array.data)[at]);
}

// Returns the block that holds a packed position.
uint64_t block_of(const Grid& grid, uint64_t at) {
  const auto columns = uint64_t(grid.extent.x), rows = uint64_t(grid.extent.y),
             item_samples = columns * rows * uint64_t(grid.extent.z);
  const uint64_t first = at / item_samples * grid.item_blocks, within = at % item_samples;
  if (grid.rank == 1) return first + within / block_samples;
  const uint64_t x = within % columns, y = within / columns % rows, z = within / columns / rows;
  const uint64_t tile = (z / side * grid.tiles_y + y / side) * grid.tiles_x + x / side;
  return first + (grid.rank == 2 ? tile / side : tile);
}

}  // namespace

std::vector<Bytes> bodies_of(Bytes stream) {
  const Header header = read_preamble(stream, stream.size());
  const Grid grid = make_grid(header.shape, header.blocking());
  std::vector<Bytes> bodies(header.blocks);
  uint64_t offset = header.records_offset();
  for (uint32_t block = 0; block < header.blocks; ++block) {
    const uint64_t bytes = uint64_t(4) * record_words(grid, header.type, block, header.entry(block));
    if (bytes > 0) bodies[block] = stream.subspan(offset + 4, bytes - 4);
    offset += bytes;
  }
  return bodies;
}

std::string byte_difference(Bytes expected, Bytes found) {
  const size_t at = first_difference(expected, found);
  if (at == expected.size() && at == found.size()) return "";
  return "byte " + std::to_string(at) + " is " + byte_text(found, at) + ", not " + byte_text(expected, at) +
         " (length " + std::to_string(found.size()) + ", the oracle's " + std::to_string(expected.size()) +
         ")";
}

std::string body_difference(Bytes expected, Bytes found) {
  const std::vector<Bytes> wanted = bodies_of(expected), written = bodies_of(found);
  if (wanted.size() != written.size())
    return "there are " + std::to_string(written.size()) + " blocks, not " + std::to_string(wanted.size());
  for (size_t block = 0; block < wanted.size(); ++block) {
    const std::string difference = byte_difference(wanted[block], written[block]);
    if (!difference.empty()) return "block " + std::to_string(block) + ", " + difference;
  }
  return "";
}

std::string sample_difference(const Array& expected, const Array& found, int rank) {
  // Equal hashes spare a copy from the device.
  if (found.on_device && hash_of(expected) == hash_of(found)) return "";
  const Array a = packed(expected, false), b = packed(found, false);
  if (std::memcmp(a.data, b.data, a.bytes()) == 0) return "";
  const auto bytes_of = [](const Array& array) {
    return Bytes(static_cast<const std::byte*>(array.data), array.bytes());
  };
  const uint64_t at = first_difference(bytes_of(a), bytes_of(b)) / sample_bytes(a.type);
  Shape index = a.shape;
  for (int axis = 0; axis < index.axes; ++axis)
    index.extent[axis] = at / uint64_t(a.strides[axis]) % a.shape.extent[axis];
  const std::string block =
      rank == 0 ? "" : "block " + std::to_string(block_of(make_grid(a.shape, rank), at)) + ", ";
  return block + "sample [" + joined_extents(index, ",") + "] is " + sample_text(b, at) + ", not " +
         sample_text(a, at);
}

}  // namespace undula::experiments
