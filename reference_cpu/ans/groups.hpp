// The levels of an `ans` block, and their coding under the class model.
#pragma once

#include "core/ans/block.hpp"
#include "reference_cpu/ans/rans_stream.hpp"
#include "reference_cpu/block_io.hpp"

namespace undula::reference {

struct Groups {
  uint8_t classes[ans::group_count];
  int32_t levels[ans::group_count][ans::group_size];  // zero in a group of class 0, and past the edges
};

template <class Block>
auto& at_cell(Block& cube, int rank, ans::Cell cell) {
  return rank == 3 ? cube.at[cell.r][cell.a][cell.b] : cube.at[cell.b][cell.a][cell.r];
}

// Cells past the block's edges are not coded.
inline bool holds_cell(const BlockShape& shape, ans::Cell cell) {
  return shape.rank == 3 ? shape.holds(cell.r, cell.a, cell.b) : shape.holds(cell.b, cell.a, cell.r);
}

// Fills in what the head says of the groups. Gives no words if none is live.
std::vector<uint32_t> encode_groups(const BlockShape& shape, const Groups& groups, ans::Head& head);

void decode_groups(const BlockShape& shape, ans::Head head, const uint32_t* words, uint32_t half_words,
                   Groups& groups);

}  // namespace undula::reference
