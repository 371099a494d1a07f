#include "io/stored_survey.hpp"

#include <algorithm>
#include <limits>

#include "io/segy_headers.hpp"

namespace undula::io {
namespace {

// A volume without a stored grid has its traces in the order of the file, with either number as the slow one.
SurveyLines lines_in_file_order(const Shape& shape, SegyHeaders& stored) {
  const bool big_endian = stored.format().encoding.big_endian;
  SurveyLines by_inline = {{0, {}}, {1, {}}, stored.traces()};
  SurveyLines by_crossline = {{1, {}}, {0, {}}, stored.traces()};
  for (uint64_t trace = 0; trace < stored.traces(); ++trace) {
    const std::byte* header = stored.next_trace().headers.data();
    if (trace % shape.extent[1] == 0) {
      by_inline.inlines.numbers.push_back(inline_field.signed_in(header, big_endian));
      by_crossline.crosslines.numbers.push_back(crossline_field.signed_in(header, big_endian));
    }
    if (trace < shape.extent[1]) {
      by_inline.crosslines.numbers.push_back(crossline_field.signed_in(header, big_endian));
      by_crossline.inlines.numbers.push_back(inline_field.signed_in(header, big_endian));
    }
  }
  const std::vector<int32_t>& first_line = by_crossline.inlines.numbers;
  return first_line.front() == first_line.back() ? by_inline : by_crossline;
}

}  // namespace

std::optional<SurveyLines> stored_lines(const Shape& shape, Bytes metadata) {
  if (!has_segy_headers(metadata) || shape.axes != 3 || sample_count(shape) == 0) return {};
  SegyHeaders stored(shape, metadata);
  const std::optional<SurveyGrid>& grid = stored.grid();
  if (!grid) return lines_in_file_order(shape, stored);
  return SurveyLines{{0, grid->inlines}, {1, grid->crosslines}, stored.traces()};
}

std::vector<bool> stored_holes(const Shape& shape, Bytes metadata) {
  if (!has_segy_headers(metadata)) return {};
  SegyHeaders stored(shape, metadata);
  const std::optional<SurveyGrid>& grid = stored.grid();
  if (!grid || grid->rows() == stored.traces()) return {};
  std::vector<bool> holes(grid->rows(), true);
  for (uint64_t trace = 0; trace < stored.traces(); ++trace) holes[stored.next_trace().row] = false;
  return holes;
}

TraceOptions stored_trace_options(const Shape& shape, Bytes metadata) {
  if (!has_segy_headers(metadata)) return {};
  const SegyHeaders stored(shape, metadata);
  TraceOptions options;
  const Encoding encoding = stored.format().encoding;
  if (!stored.is_seismic_unix() &&
      format_field.in(stored.lead().data(), encoding.big_endian) != code_of(encoding)) {
    options.format_code = code_of(encoding);
  }
  if (const std::optional<SurveyGrid>& grid = stored.grid())
    options.grid = {grid->fields.inlines, grid->fields.crosslines};
  return options;
}

std::optional<uint64_t> row_in_window(const Contents& contents, uint64_t row) {
  const Window& window = contents.window;
  uint64_t place = 0;
  uint64_t stride = 1;
  for (int axis = contents.shape.axes - 2; axis >= 0; --axis) {
    const uint64_t position = row % contents.shape.extent[axis];
    if (position < window.begin[axis] || position >= window.end[axis]) return {};
    place += stride * (position - window.begin[axis]);
    stride *= window.end[axis] - window.begin[axis];
    row /= contents.shape.extent[axis];
  }
  return place;
}

void blank_holes(const std::vector<bool>& holes, const Contents& contents, void* samples,
                 const Mapping& storage) {
  PageReleaser pages(&storage);
  for (uint64_t row = 0; row < holes.size(); ++row) {
    const std::optional<uint64_t> place = holes[row] ? row_in_window(contents, row) : std::nullopt;
    if (!place) continue;
    const int last = contents.shape.axes - 1;
    const uint64_t length = contents.window.end[last] - contents.window.begin[last];
    if (contents.type == SampleType::f32) {
      std::fill_n(static_cast<float*>(samples) + *place * length, length,
                  std::numeric_limits<float>::quiet_NaN());
    } else {
      std::fill_n(static_cast<double*>(samples) + *place * length, length,
                  std::numeric_limits<double>::quiet_NaN());
    }
    pages.visited(length * sample_bytes(contents.type));
  }
}

}  // namespace undula::io
