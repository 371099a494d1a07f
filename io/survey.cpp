#include "io/survey.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "io/refusal.hpp"

namespace undula::io {
namespace {

// Pairs of fields are first tried on this many traces.
constexpr uint64_t screened_traces = 32768;
// Past this, a grid is mostly holes, and is taken for a sign of the wrong fields.
constexpr uint64_t most_rows_per_trace = 10;

// The standard's bytes come first, and then those that older software took for the line numbers.
constexpr std::array<size_t, 2> usual_positions[] = {{189, 193}, {9, 21},   {5, 21},
                                                     {17, 21},   {221, 21}, {9, 13}};

// What one field holds in each trace.
struct Column {
  HeaderField field;
  std::vector<int32_t> values = {};
  std::vector<int32_t> lines = {};  // the axis that they span
};

// The distinct values in rising order. Lines that are missing between them are added, so that the axis is
// evenly spaced, unless that more than doubles it.
std::vector<int32_t> axis_through(std::vector<int32_t> values) {
  values.erase(std::unique(values.begin(), values.end()), values.end());
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (values.size() < 2) return values;
  int64_t step = 0;
  for (const int32_t value : values) step = std::gcd(step, int64_t(value) - values.front());
  const auto count = uint64_t((int64_t(values.back()) - values.front()) / step + 1);
  if (count > 2 * values.size()) return values;
  std::vector<int32_t> lines(count);
  for (uint64_t i = 0; i < count; ++i) lines[i] = int32_t(values.front() + int64_t(i) * step);
  return lines;
}

std::vector<Column> read_columns(const MappedBytes& file, const SegyLayout& layout,
                                 const std::vector<HeaderField>& fields) {
  std::vector<Column> columns;
  columns.reserve(fields.size());
  for (const HeaderField& field : fields) columns.push_back({field});
  for_each_trace(file, layout, [&](uint64_t /*trace*/, Bytes header, const std::byte* /*samples*/) {
    for (Column& column : columns) {
      column.values.push_back(column.field.signed_in(header.data(), layout.format.encoding.big_endian));
    }
  });
  for (Column& column : columns) column.lines = axis_through(column.values);
  return columns;
}

SurveyGrid grid_through(const Column& inlines, const Column& crosslines) {
  return {{inlines.field, crosslines.field}, inlines.lines, crosslines.lines};
}

// Why the traces do not lie on the grid of these columns; empty if they do.
std::string objection_to(const Column& inlines, const Column& crosslines, uint64_t most_rows) {
  if (inlines.lines.size() * crosslines.lines.size() > most_rows) {
    return "the traces would fill under a tenth of " + std::to_string(inlines.lines.size()) + " inlines by " +
           std::to_string(crosslines.lines.size()) + " crosslines";
  }
  const SurveyGrid grid = grid_through(inlines, crosslines);
  std::vector<bool> taken(grid.rows());
  for (size_t trace = 0; trace < inlines.values.size(); ++trace) {
    const uint64_t row = grid.row_at(inlines.values[trace], crosslines.values[trace]).value_or(0);
    if (taken[row]) {
      return "trace " + std::to_string(trace + 1) + " is the second at inline " +
             std::to_string(inlines.values[trace]) + " and crossline " +
             std::to_string(crosslines.values[trace]);
    }
    taken[row] = true;
  }
  return {};
}

// A line holds several traces, so neither a constant nor a counter of the traces numbers the lines.
bool could_number_lines(const Column& column) {
  return column.lines.size() >= 2 && 3 * column.lines.size() <= 2 * column.values.size();
}

size_t changes_in(const Column& column) {
  size_t changes = 0;
  for (size_t i = 1; i < column.values.size(); ++i)
    changes += column.values[i] != column.values[i - 1] ? 1 : 0;
  return changes;
}

// Every word of a header, the likeliest to hold a line number first. The last words were long unassigned, the
// first ones count traces, and coordinates form a grid too, but not one that people ask for lines of.
std::vector<HeaderField> header_words() {
  std::vector<HeaderField> words;
  for (size_t end = trace_header_bytes; end > 0; end -= 4) words.push_back({end - 3, 4});
  // The ranges version does not compile with clang 14, which builds the fuzzer.
  std::stable_partition(words.begin(), words.end(), [](HeaderField word) {
    return word.position != 181 && word.position != 185 && (word.position < 73 || word.position > 85);
  });
  return words;
}

// Finds the pairs of fields by which the first traces lie on a grid.
class FieldSearch {
 public:
  FieldSearch(const MappedBytes& file, SegyLayout layout, const GridRequest& request, uint64_t most_rows)
      : request_(request), most_rows_(most_rows) {
    std::vector<HeaderField> fields = header_words();
    for (const auto& named : {request.inlines, request.crosslines}) {
      if (named && std::ranges::count(fields, *named) == 0) fields.push_back(*named);
    }
    layout.traces = min(layout.traces, screened_traces);
    columns_ = read_columns(file, layout, fields);
  }

  std::optional<LineFields> best() const {
    for (const auto& [inline_byte, crossline_byte] : usual_positions) {
      const LineFields fields = {request_.inlines.value_or(HeaderField{inline_byte, 4}),
                                 request_.crosslines.value_or(HeaderField{crossline_byte, 4})};
      if (form_a_grid(column_of(fields.inlines), column_of(fields.crosslines))) return fields;
    }
    for (size_t second = 1; second < columns_.size(); ++second) {
      for (size_t first = 0; first < second; ++first) {
        if (const auto fields = as_requested(columns_[first], columns_[second])) return fields;
      }
    }
    return {};
  }

  double filled_share(const LineFields& fields) const {
    const Column& inlines = column_of(fields.inlines);
    return double(inlines.values.size()) / double(grid_through(inlines, column_of(fields.crosslines)).rows());
  }

 private:
  const Column& column_of(HeaderField field) const {
    return *std::ranges::find(columns_, field, &Column::field);
  }

  bool form_a_grid(const Column& a, const Column& b) const {
    return could_number_lines(a) && could_number_lines(b) && objection_to(a, b, most_rows_).empty();
  }

  // Unless the request says which is which, the inline is the number that changes less often.
  std::optional<LineFields> as_requested(const Column& a, const Column& b) const {
    const auto is_allowed = [&](const Column& inlines, const Column& crosslines) {
      return request_.inlines.value_or(inlines.field) == inlines.field &&
             request_.crosslines.value_or(crosslines.field) == crosslines.field;
    };
    if ((!is_allowed(a, b) && !is_allowed(b, a)) || !form_a_grid(a, b)) return {};
    const bool a_is_inline = is_allowed(a, b) && (!is_allowed(b, a) || changes_in(a) <= changes_in(b));
    return a_is_inline ? LineFields{a.field, b.field} : LineFields{b.field, a.field};
  }

  GridRequest request_;
  uint64_t most_rows_;
  std::vector<Column> columns_;
};

std::optional<uint64_t> index_of(const std::vector<int32_t>& lines, int32_t number) {
  const auto found = std::ranges::lower_bound(lines, number);
  if (found == lines.end() || *found != number) return {};
  return found - lines.begin();
}

// The traces of a line, if all lines have the same ones and both numbers only rise or only fall; else 0.
size_t line_length(const std::vector<int32_t>& slow, const std::vector<int32_t>& fast) {
  const size_t traces = slow.size();
  size_t length = 0;
  while (length < traces && slow[length] == slow[0]) ++length;
  if (length < 2 || length == traces || traces % length != 0) return 0;
  const auto continues = [](const std::vector<int32_t>& numbers, size_t at, size_t step) {
    return numbers[step] > numbers[0] ? numbers[at] > numbers[at - step] : numbers[at] < numbers[at - step];
  };
  for (size_t trace = 1; trace < traces; ++trace) {
    const bool in_line =
        trace % length == 0 ? continues(slow, trace, length) : slow[trace] == slow[trace - 1];
    const bool in_column = trace < length ? continues(fast, trace, 1) : fast[trace] == fast[trace - length];
    if (!in_line || !in_column) return 0;
  }
  return length;
}

}  // namespace

std::string bytes_text(const LineFields& fields) {
  return std::to_string(fields.inlines.position) + " and " + std::to_string(fields.crosslines.position);
}

std::optional<uint64_t> SurveyGrid::row_at(int32_t inline_number, int32_t crossline_number) const {
  const auto line = index_of(inlines, inline_number);
  const auto point = index_of(crosslines, crossline_number);
  if (!line || !point) return {};
  return *line * crosslines.size() + *point;
}

std::optional<uint64_t> SurveyGrid::row_of(const std::byte* trace_header, bool big_endian) const {
  return row_at(fields.inlines.signed_in(trace_header, big_endian),
                fields.crosslines.signed_in(trace_header, big_endian));
}

SurveyGrid find_grid(const MappedBytes& file, const SegyLayout& layout, const GridRequest& request) {
  if (layout.traces == 0) refuse("it has no traces to form a grid");
  const uint64_t most_rows = most_rows_per_trace * layout.traces;
  LineFields fields = {request.inlines.value_or(inline_field), request.crosslines.value_or(crossline_field)};
  if (!request.inlines || !request.crosslines)
    fields = FieldSearch(file, layout, request, most_rows).best().value_or(fields);
  const std::vector<Column> columns = read_columns(file, layout, {fields.inlines, fields.crosslines});
  const std::string objection = objection_to(columns[0], columns[1], most_rows);
  if (objection.empty()) return grid_through(columns[0], columns[1]);
  refuse("its traces form no grid: by bytes " + bytes_text(fields) + ", " + objection +
         "; give the right ones with --inline-byte and --crossline-byte, or leave out --grid");
}

std::optional<LikelyGrid> likely_grid(const MappedBytes& file, const SegyLayout& layout) {
  const FieldSearch search(file, layout, {}, 2 * layout.traces);
  const std::optional<LineFields> fields = search.best();
  if (!fields) return {};
  return LikelyGrid{*fields, search.filled_share(*fields)};
}

size_t sorted_line_length(const std::vector<int32_t>& inlines, const std::vector<int32_t>& crosslines) {
  return max(line_length(inlines, crosslines), line_length(crosslines, inlines));
}

}  // namespace undula::io
