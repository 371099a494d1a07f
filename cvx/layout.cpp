#include "cvx/layout.hpp"

#include <bit>
#include <cstring>

#include "core/failure.hpp"

namespace undula::cvx {
namespace {

constexpr uint32_t local_rms_flag = 1;
constexpr int64_t longest_axis = INT32_MAX;
constexpr std::string_view axes_note = "axes=";

struct StoredHeader {
  uint32_t nx, ny, nz, bx, by, bz;
  float mulfac;
  uint32_t flags;
};
static_assert(sizeof(StoredHeader) == header_bytes);

template <class T>
T load(Bytes stream, size_t offset) {
  T value;
  std::memcpy(&value, &stream[offset], sizeof value);
  return value;
}

template <class T>
void append(std::vector<std::byte>& stream, const T& value) {
  stream.resize(stream.size() + sizeof value);
  std::memcpy(&stream[stream.size() - sizeof value], &value, sizeof value);
}

bool is_side(int64_t length) {
  return length >= least_side && length <= most_side && std::has_single_bit(uint64_t(length));
}

bool is_mulfac(float value) { return value > 0 && is_finite(value) && is_finite(1 / value); }

}  // namespace

Triple Layout::counts() const {
  return {divide_up(extent.z, block.z), divide_up(extent.y, block.y), divide_up(extent.x, block.x)};
}

uint64_t Layout::blocks() const {
  const Triple count = counts();
  return uint64_t(count.z * count.y * count.x);
}

Triple Layout::origin(uint64_t number) const {
  const Triple count = counts();
  const int64_t row = int64_t(number) / count.x;
  return {row / count.y * block.z, row % count.y * block.y, int64_t(number) % count.x * block.x};
}

uint64_t Layout::payload_start() const {
  return header_bytes + blocks() * (sizeof(uint64_t) + (local_rms ? sizeof(float) : 0));
}

const char* why_invalid(const Layout& layout) {
  if (!is_side(layout.block.x) || !is_side(layout.block.y) ||
      (layout.block.z != 1 && !is_side(layout.block.z))) {
    return "block sides are powers of two from 8 to 256, and the slowest of three may be 1";
  }
  for (const int64_t extent : {layout.extent.z, layout.extent.y, layout.extent.x}) {
    if (extent < 1 || extent > longest_axis) return "an axis has from 1 to 2^31 - 1 samples";
  }
  const Triple count = layout.counts();
  if (double(count.z) * double(count.y) * double(count.x) > max_blocks)
    return "there are at most 2^31 - 1 blocks";
  return nullptr;
}

std::vector<std::byte> assemble(const Layout& layout, int axes, std::span<const StoredBlock> blocks) {
  size_t size = layout.payload_start() + spare_bytes;
  for (const StoredBlock& block : blocks) size += block.bytes.size();
  std::vector<std::byte> stream;
  stream.reserve(size);
  const auto [nz, ny, nx] = layout.extent;
  const auto [bz, by, bx] = layout.block;
  append(stream, StoredHeader{uint32_t(nx), uint32_t(ny), uint32_t(nz), uint32_t(bx), uint32_t(by),
                              uint32_t(bz), layout.mulfac, layout.local_rms ? local_rms_flag : 0});
  uint64_t offset = 0;
  for (const StoredBlock& block : blocks) {
    append(stream, offset | (block.raw ? raw_flag : 0));
    offset += block.bytes.size();
  }
  for (const StoredBlock& block : blocks.first(layout.local_rms ? blocks.size() : 0))
    append(stream, block.mulfac);
  for (const StoredBlock& block : blocks) stream.insert(stream.end(), block.bytes.begin(), block.bytes.end());
  for (const char letter : std::string(axes_note) + std::to_string(axes)) append(stream, letter);
  stream.resize(size);
  return stream;
}

Layout layout_in(Bytes stream) {
  const auto header = load<StoredHeader>(stream, 0);
  return {.extent = {header.nz, header.ny, header.nx},
          .block = {header.bz, header.by, header.bx},
          .mulfac = header.mulfac,
          .local_rms = header.flags == local_rms_flag};
}

Container::Container(Bytes stream) : stream_(stream) {
  if (stream.size() < header_bytes) refuse_stream("it is cut short within its header");
  layout_ = layout_in(stream);
  if (const char* reason = why_invalid(layout_)) refuse_stream(reason);
  if (load<StoredHeader>(stream, 0).flags > local_rms_flag) refuse_stream("it has unknown flags");
  if (!is_mulfac(layout_.mulfac)) refuse_stream("its mulfac is not a positive number");
  if (layout_.payload_start() + spare_bytes > stream.size()) {
    refuse_stream("it is cut short within the index of its " + std::to_string(layout_.blocks()) + " blocks");
  }
  payload_ = stream.first(stream.size() - spare_bytes).subspan(layout_.payload_start());
  // This checks every block's entry. The blocks may lie in any order, and the last has the fewest bytes left.
  size_t least_left = payload_.size();
  for (uint64_t number = 0, blocks = layout_.blocks(); number < blocks; ++number) {
    const size_t left = block(number).bytes.size();
    if (left < least_left) last_ = number;
    least_left = min(left, least_left);
  }
}

StoredBlock Container::block(uint64_t number) const {
  const auto entry = load<uint64_t>(stream_, header_bytes + number * sizeof(uint64_t));
  const uint64_t offset = entry & ~raw_flag;
  if (offset >= payload_.size()) {
    refuse_stream("block " + std::to_string(number) + " starts past the end, as if it were cut short");
  }
  // The blocks' own mulfacs end where the payload starts.
  const float mulfac =
      layout_.local_rms
          ? load<float>(stream_, layout_.payload_start() - (layout_.blocks() - number) * sizeof(float))
          : layout_.mulfac;
  if (!is_mulfac(mulfac))
    refuse_stream("the mulfac of block " + std::to_string(number) + " is not a positive number");
  return {.bytes = payload_.subspan(offset), .mulfac = mulfac, .raw = entry != offset};
}

int Container::axes(size_t end_of_payload) const {
  const std::string_view spare(reinterpret_cast<const char*>(&stream_[end_of_payload]), spare_bytes);
  const int noted = spare.starts_with(axes_note) ? spare[axes_note.size()] - '0' : 3;
  const int needed = layout_.extent.z > 1 ? 3 : layout_.extent.y > 1 ? 2 : layout_.extent.x > 1 ? 1 : 0;
  return clamp(noted, needed, 3);
}

void refuse_stream(const std::string& cause) {
  throw Failure(Fault::corrupt, "the cvx stream is damaged: " + cause);
}

}  // namespace undula::cvx
