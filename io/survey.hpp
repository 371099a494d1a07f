// The geometry of a 3D survey: which inline and crossline each trace lies on.
#pragma once

#include "io/segy_layout.hpp"

namespace undula::io {

struct LineFields {
  HeaderField inlines = inline_field, crosslines = crossline_field;
};

// "189 and 193".
std::string bytes_text(const LineFields& fields);

// A rectangle with at most one trace at each point. Its rows are those points, inline by inline.
struct SurveyGrid {
  LineFields fields;
  std::vector<int32_t> inlines, crosslines;  // rising

  uint64_t rows() const { return inlines.size() * crosslines.size(); }
  // Empty if the numbers are not on the grid.
  std::optional<uint64_t> row_at(int32_t inline_number, int32_t crossline_number) const;
  std::optional<uint64_t> row_of(const std::byte* trace_header, bool big_endian) const;
};

// The fields that the user names. Any other is looked for.
struct GridRequest {
  std::optional<HeaderField> inlines = {}, crosslines = {};
};

// Throws, with the cause, unless the traces lie on a grid.
SurveyGrid find_grid(const MappedBytes& file, const SegyLayout& layout, const GridRequest& request);

// The grid that the first traces lie on, if there is one that they fill at least half of.
struct LikelyGrid {
  LineFields fields;
  double filled_share;
};
std::optional<LikelyGrid> likely_grid(const MappedBytes& file, const SegyLayout& layout);

// The number of traces in a line, if the file is a full grid in sorted order, with either number as the slow
// one. Otherwise it is 0.
size_t sorted_line_length(const std::vector<int32_t>& inlines, const std::vector<int32_t>& crosslines);

}  // namespace undula::io
