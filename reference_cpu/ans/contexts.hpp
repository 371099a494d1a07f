// Stage: context model. It arranges the levels of an `ans` block in groups, and gives each cell the context
// that picks its token table. See "Groups and contexts" in docs/format.md.
#pragma once

#include <array>

#include "core/ans/format.hpp"
#include "reference_cpu/block_io.hpp"

namespace undula::reference {

struct Groups {
  ans::Grouping grouping;
  uint8_t contexts[ans::max_groups];
  int32_t levels[block_samples];  // zero in a group of context 0, and in absent cells

  int32_t& level(int group, int position) { return levels[group * grouping.size() + position]; }
  int32_t level(int group, int position) const { return levels[group * grouping.size() + position]; }
};

// The cube (a, b, r) is (y, x, z) for rank 3, and (y, z, x) otherwise.
template <class AnyCube>
auto& at_cell(AnyCube& cube, int rank, ans::Cell cell) {
  return rank == 3 ? cube.at[cell.r][cell.a][cell.b] : cube.at[cell.b][cell.a][cell.r];
}

// A cell is absent if the block has no sample at its place.
inline bool is_absent(const BlockShape& shape, ans::Cell cell) {
  return !(shape.rank() == 3 ? shape.holds(cell.r, cell.a, cell.b) : shape.holds(cell.b, cell.a, cell.r));
}

// The contexts of a group's cells, by position. A flat group fills only the first 16.
std::array<int, ans::group_size> cell_contexts(const BlockShape& shape, const Groups& groups, int group);

}  // namespace undula::reference
