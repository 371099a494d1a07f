#include "api/damage.hpp"

#include <algorithm>
#include <cstring>

#include "core/shapes.hpp"
#include "core/transforms/lapped.hpp"

namespace undula::api {
namespace {

// Calls visit(block, offset, bytes) for every block that has a record.
template <class Visit>
void for_each_record(const Header& header, const Visit& visit) {
  const Grid grid = make_grid(header.shape, header.blocking());
  uint64_t offset = header.records_offset();
  for (uint32_t block = 0; block < header.blocks; ++block) {
    const uint64_t bytes = 4 * uint64_t(record_words(grid, header.type, block, header.entry(block)));
    if (bytes > 0) visit(block, offset, bytes);
    offset += bytes;
  }
}

// Joins the box to the last one if they differ along one axis alone, and meet there.
bool joins_last(std::vector<Window>& boxes, const Window& box, int axes) {
  if (boxes.empty()) return false;
  Window& last = boxes.back();
  int differing = 0;
  int axis = 0;
  for (int i = 0; i < axes; ++i) {
    if (last.begin[i] == box.begin[i] && last.end[i] == box.end[i]) continue;
    ++differing;
    axis = i;
  }
  if (differing > 1 || box.begin[axis] > last.end[axis] || last.begin[axis] > box.end[axis]) return false;
  last.begin[axis] = min(last.begin[axis], box.begin[axis]);
  last.end[axis] = max(last.end[axis], box.end[axis]);
  return true;
}

// A box that completes a row of boxes may in turn join the row before.
void add_box(std::vector<Window>& boxes, Window box, int axes) {
  while (joins_last(boxes, box, axes)) {
    box = boxes.back();
    boxes.pop_back();
  }
  boxes.push_back(box);
}

}  // namespace

std::vector<uint32_t> damaged_blocks(const Header& header, Bytes stream, const Progress& progress) {
  std::vector<uint32_t> blocks;
  uint32_t records = 0;
  for_each_record(header, [&](uint32_t block, uint64_t offset, uint64_t bytes) {
    const bool is_whole = offset + bytes <= stream.size();
    if (!is_whole || !passes_checksum(&stream[offset], uint32_t(bytes / 4), block)) blocks.push_back(block);
    if (progress && ++records % 256 == 0) progress(Pass::decode, block, header.blocks);
  });
  return blocks;
}

std::vector<Window> samples_of_blocks(const Header& header, const std::vector<uint32_t>& blocks) {
  const Grid grid = make_grid(header.shape, header.blocking());
  const int64_t before = header.lapped ? max_overlap : 0;
  const int64_t after = (grid.rank == 1 ? block_samples : side) + before;
  std::vector<Window> boxes;
  for (const uint32_t block : blocks) {
    const Place place = place_of(grid, block);
    // Only a block of a plane is in several pieces, its tiles.
    for (int z = 0; z < (grid.rank == 2 ? slice_count(grid, place) : 1); ++z) {
      const Triple at = slice_of(grid, place, z).origin;
      const Window box =
          window_in_item(header.shape, grid, place.item, {at.z - before, at.y - before, at.x - before},
                         {at.z + after, at.y + after, at.x + after});
      add_box(boxes, box, header.shape.axes);
    }
  }
  return boxes;
}

void write_without(const Header& header, Bytes stream, const std::vector<uint32_t>& blocks,
                   const Sink& sink) {
  std::vector<uint16_t> index(header.blocks, empty_entry);
  uint64_t written = header.records_offset();
  for_each_record(header, [&](uint32_t block, uint64_t offset, uint64_t bytes) {
    if (std::ranges::binary_search(blocks, block)) return;
    index[block] = header.entry(block);
    sink(written, stream.subspan(offset, bytes));
    written += bytes;
  });
  Header repaired = header;
  repaired.index = std::as_bytes(std::span(index));
  std::vector<uint32_t> preamble;
  write_preamble(repaired, preamble);
  sink(0, std::as_bytes(std::span(preamble)));
}

std::string place_of_damage(const Header& header, Bytes stream, const Window& window) {
  const int axes = header.shape.axes;
  for (const uint32_t block : damaged_blocks(header, stream)) {
    const std::vector<Window> boxes = samples_of_blocks(header, {block});
    if (std::ranges::none_of(boxes,
                             [&](const Window& box) { return common_part(box, window, axes).has_value(); }))
      continue;
    std::string text = "block " + std::to_string(block) + " fails its checksum, and with it the samples";
    for (size_t i = 0; i < boxes.size(); ++i)
      text += (i == 0 ? " [" : " and [") + window_text(boxes[i], axes) + "]";
    return text;
  }
  return {};
}

}  // namespace undula::api
