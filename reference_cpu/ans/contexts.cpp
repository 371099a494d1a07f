#include "reference_cpu/ans/contexts.hpp"

namespace undula::reference {
namespace {

// The context of the next group along an axis, less that of the group before. `stride` is the difference
// between the numbers of neighbouring groups along that axis.
int slope_along(const BlockShape& shape, const Groups& groups, int group, int stride) {
  const int coordinate = group / stride % 8;
  const bool has_next = coordinate < 7 && !is_absent(shape, groups.grouping.cell(group + stride, 0));
  const int next = has_next ? group + stride : group;
  const int before = coordinate > 0 ? group - stride : group;
  return groups.contexts[next] - groups.contexts[before];
}

// One axis's term of the format's sum, for a cell at coordinate p of its group.
int slope_term(int slope, int p) { return slope * (2 * p - 3) - int(abs(slope)); }

}  // namespace

// A spectrum falls steeply within a group, so a cell's context is its group's, moved along the slopes.
std::array<int, ans::group_size> cell_contexts(const BlockShape& shape, const Groups& groups, int group) {
  const int slope_a = slope_along(shape, groups, group, 64);
  const int slope_b = groups.grouping.flat ? 0 : slope_along(shape, groups, group, 8);
  const int slope_r = slope_along(shape, groups, group, 1);
  std::array<int, ans::group_size> contexts = {};
  for (int position = 0; position < groups.grouping.size(); ++position) {
    const ans::Cell cell = groups.grouping.cell(group, position);
    const int sum =
        slope_term(slope_a, cell.a % 4) + slope_term(slope_b, cell.b % 4) + slope_term(slope_r, cell.r % 4);
    contexts[position] = clamp((16 * groups.contexts[group] + 8 + sum) / 16, 0, ans::context_count - 1);
  }
  return contexts;
}

}  // namespace undula::reference
