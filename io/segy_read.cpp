#include <utility>

#include "io/refusal.hpp"
#include "io/segy.hpp"
#include "io/segy_headers.hpp"
#include "io/segy_walk.hpp"
#include "io/stored_survey.hpp"

namespace undula::io {
namespace {

// The layout was chosen by the start of the file. This watches the rest for signs that it is wrong.
class HeaderWatch {
 public:
  HeaderWatch(const MappedBytes& file, const SegyLayout& layout, Notes& notes)
      : file_(file), layout_(layout), notes_(notes) {}

  void check(uint64_t trace, const std::byte* header) {
    const std::byte* first = &file_.bytes[layout_.first_trace];
    const uint64_t length = length_in(header);
    if (length == length_in(first)) return;
    if (!std::exchange(lengths_were_walked_, true)) Walker(file_, {}).refuse_several_lengths(layout_);
    if (length == layout_.samples || could_be_trace_header(header) || !could_be_trace_header(first)) return;
    const std::string doubt =
        "what lies where trace " + std::to_string(trace + 1) + " should start is no trace header";
    if (length != 0 && length_in(first) != 0 && !has_fixed_length()) {
      refuse(doubt + ": the file is damaged, is several files joined, or its traces differ in length");
    }
    if (!std::exchange(has_noted_, true)) notes_.push_back(doubt + "; it is read as one all the same");
  }

 private:
  uint64_t length_in(const std::byte* header) const {
    return trace_samples_field.in(header, layout_.format.encoding.big_endian);
  }
  bool has_fixed_length() const {
    return layout_.first_trace > 0 &&
           fixed_length_field.in(file_.bytes.data(), layout_.format.encoding.big_endian) == 1;
  }

  const MappedBytes& file_;
  const SegyLayout& layout_;
  Notes& notes_;
  bool lengths_were_walked_ = false, has_noted_ = false;
};

// Gives the array its metadata and its shape.
void read_headers(const MappedBytes& file, const SegyLayout& layout, const std::optional<SurveyGrid>& grid,
                  bool keeps_bits, Array& array) {
  SegyPacker packer(file.bytes, layout, keeps_bits);
  HeaderWatch watch(file, layout, array.notes);
  std::vector<int32_t> inlines;
  std::vector<int32_t> crosslines;
  for_each_trace(file, layout, [&](uint64_t trace, Bytes headers, const std::byte* samples) {
    watch.check(trace, headers.data());
    packer.add(headers, samples);
    // Seismic Unix has fields of its own at the bytes of SEG-Y's line numbers.
    if (grid || layout.first_trace == 0) return;
    inlines.push_back(inline_field.signed_in(headers.data(), layout.format.encoding.big_endian));
    crosslines.push_back(crossline_field.signed_in(headers.data(), layout.format.encoding.big_endian));
  });
  array.metadata = packer.finish(grid);
  const uint64_t rows = grid ? grid->rows() : layout.traces;
  const uint64_t line = grid ? grid->crosslines.size() : sorted_line_length(inlines, crosslines);
  array.shape = line == 0 ? Shape{2, {rows, layout.samples}} : Shape{3, {rows / line, line, layout.samples}};
}

// Returns whether the array's type holds every sample exactly.
bool read_samples(const MappedBytes& file, const SegyLayout& layout, const std::optional<SurveyGrid>& grid,
                  Array& array, const Report& report) {
  const Encoding encoding = layout.format.encoding;
  const size_t row_bytes = layout.samples * sample_bytes(array.type);
  array.storage = {};
  array.storage = Mapping::scratch(sample_count(array.shape) * sample_bytes(array.type));
  array.data = array.storage.bytes().data();
  if (grid && grid->rows() > layout.traces) array.holes.assign(grid->rows(), true);
  PageReleaser pages(&array.storage);
  bool exact = true;
  for_each_trace(file, layout, [&](uint64_t trace, Bytes headers, const std::byte* samples) {
    if (!exact) return;
    const uint64_t row = grid ? grid->row_of(headers.data(), encoding.big_endian).value_or(0) : trace;
    exact = decode_samples(samples, encoding, layout.samples, array.type,
                           array.storage.writable() + row * row_bytes);
    if (!array.holes.empty()) array.holes[row] = false;
    pages.passed(row_bytes);
    if (report && trace % 1024 == 1023) report(double(trace) / double(layout.traces));
  });
  return exact;
}

// Writers normalize IBM floats, with few exceptions. IEEE floats look otherwise in about one word of twelve.
void doubt_ibm_label(const MappedBytes& file, SegyLayout layout, Notes& notes) {
  layout.traces = min(layout.traces, divide_up<uint64_t>(1 << 20, layout.samples));
  uint64_t nonzero = 0;
  uint64_t unnormalized = 0;
  for_each_trace(file, layout, [&](uint64_t /*trace*/, Bytes /*headers*/, const std::byte* samples) {
    for (uint64_t i = 0; i < layout.samples; ++i) {
      const auto bits = uint32_t(load_unsigned(samples + 4 * i, 4, layout.format.encoding.big_endian));
      if (bits << 8 == 0) continue;
      ++nonzero;
      unnormalized += ibm_mark(bits) != std::byte(0) ? 1 : 0;
    }
  });
  if (100 * unnormalized <= nonzero) return;
  notes.push_back(std::to_string(100 * unnormalized / nonzero) +
                  "% of its IBM floats are not normalized, as happens when they are really IEEE; "
                  "--sample-format ieee reads them so, and --sample-format ibm confirms the header");
}

SurveyGrid requested_grid(const MappedBytes& file, const SegyLayout& layout, const GridRequest& request,
                          Notes& notes) {
  SurveyGrid grid = find_grid(file, layout, request);
  if (grid.fields.inlines != request.inlines.value_or(inline_field) ||
      grid.fields.crosslines != request.crosslines.value_or(crossline_field)) {
    notes.push_back("its inline and crossline numbers are taken from bytes " + bytes_text(grid.fields));
  }
  return grid;
}

void suggest_grid(const MappedBytes& file, const SegyLayout& layout, Notes& notes) {
  const std::optional<LikelyGrid> grid = likely_grid(file, layout);
  if (!grid) return;
  const char* const outcome =
      grid->filled_share >= 0.75
          ? "which usually takes fewer bytes"
          : "but with so many holes that takes fewer bytes only if the traces have little noise";
  notes.push_back("its traces lie on a grid by bytes " + bytes_text(grid->fields) +
                  "; --grid would code it as a volume, " + outcome);
}

}  // namespace

Array read_traces(const MappedBytes& file, Format format, const Expected& expected, const Report& report) {
  const TraceOptions& options = expected.traces;
  SegyOverrides overrides = {options.format_code};
  if (expected.shape && expected.shape->axes > 1)
    overrides.samples = expected.shape->extent[expected.shape->axes - 1];
  Array array;
  const SegyLayout layout = (format == Format::su ? parse_su : parse_segy)(file, overrides, array.notes);
  array.encoding = layout.format.encoding;
  array.type = usual_type(array.encoding);
  std::optional<SurveyGrid> grid;
  if (options.grid) grid = requested_grid(file, layout, *options.grid, array.notes);
  read_headers(file, layout, grid, options.keeps_bits, array);
  while (!read_samples(file, layout, grid, array, report)) {
    if (array.type == SampleType::f64)
      refuse("it has integers past 2^53, which float64 does not hold exactly");
    array.type = SampleType::f64;
  }
  blank_holes(array.holes, {array.shape, whole(array.shape), array.type, {}}, array.storage.writable(),
              array.storage);
  if (array.encoding.kind == Encoding::ibm && !options.format_code)
    doubt_ibm_label(file, layout, array.notes);
  if (options.suggests_grid && array.shape.axes == 2) suggest_grid(file, layout, array.notes);
  return array;
}

}  // namespace undula::io
