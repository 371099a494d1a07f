#include "io/segy_headers.hpp"

#include <algorithm>
#include <utility>

#include "io/refusal.hpp"

namespace undula::io {
namespace {

constexpr std::string_view first_record_tag = "SEGY";
constexpr std::string_view second_record_tag = "SGY2";

// The second record opens with its tag and these, little-endian.
constexpr HeaderField stored_code = {5, 1};
constexpr HeaderField stored_flags = {6, 1};
constexpr HeaderField stored_extra_headers = {7, 2};
constexpr HeaderField stored_traces = {9, 8};
constexpr size_t opening_bytes = 16;

constexpr uint64_t big_endian_flag = 1;
constexpr uint64_t varying_headers_flag = 2;
constexpr uint64_t grid_flag = 4;
constexpr uint64_t marks_flag = 8;
constexpr uint64_t known_flags = 15;

constexpr int word_bytes = 4;
constexpr size_t grid_field_words = 4;

uint64_t traces_per_header_frame(const TraceFormat& format) { return 4096 / (1 + format.extra_headers); }
uint64_t traces_per_mark_frame(uint64_t samples) { return divide_up<uint64_t>(1 << 20, samples); }

// Replaces each word of a record by its difference from that of the record before, and gathers byte 0 of all
// records, then byte 1, and so on. Counters and coordinates thus become runs of equal bytes.
std::vector<std::byte> to_planes(Bytes records, size_t record_bytes, bool big_endian) {
  const size_t count = records.size() / record_bytes;
  std::vector<std::byte> planes(records.size());
  for (size_t word = 0; word < record_bytes; word += word_bytes) {
    uint64_t before = 0;
    for (size_t record = 0; record < count; ++record) {
      const uint64_t value = load_unsigned(&records[record * record_bytes + word], word_bytes, big_endian);
      std::byte difference[word_bytes];
      store_unsigned(difference, value - before, word_bytes, big_endian);
      for (int i = 0; i < word_bytes; ++i) planes[(word + i) * count + record] = difference[i];
      before = value;
    }
  }
  return planes;
}

std::vector<std::byte> from_planes(Bytes planes, size_t record_bytes, bool big_endian) {
  const size_t count = planes.size() / record_bytes;
  std::vector<std::byte> records(planes.size());
  for (size_t word = 0; word < record_bytes; word += word_bytes) {
    uint64_t value = 0;
    for (size_t record = 0; record < count; ++record) {
      std::byte difference[word_bytes];
      for (int i = 0; i < word_bytes; ++i) difference[i] = planes[(word + i) * count + record];
      value += load_unsigned(difference, word_bytes, big_endian);
      store_unsigned(&records[record * record_bytes + word], value, word_bytes, big_endian);
    }
  }
  return records;
}

void append_grid(const SurveyGrid& grid, std::vector<std::byte>& metadata) {
  const auto& [inlines, crosslines] = grid.fields;
  std::vector<int32_t> words = {int32_t(inlines.position), inlines.bytes, int32_t(crosslines.position),
                                crosslines.bytes};
  words.insert(words.end(), grid.inlines.begin(), grid.inlines.end());
  words.insert(words.end(), grid.crosslines.begin(), grid.crosslines.end());
  append_frame(to_planes(std::as_bytes(std::span(words)), word_bytes, false), metadata);
}

HeaderField stored_line_field(int32_t position, int32_t bytes) {
  if ((bytes != 2 && bytes != 4) || position < 1 || size_t(position) + bytes > trace_header_bytes + 1)
    refuse_stored_headers();
  return {size_t(position), bytes};
}

SurveyGrid read_grid(const Shape& shape, FrameReader& frames) {
  if (shape.axes != 3) refuse_stored_headers();
  const size_t count = grid_field_words + shape.extent[0] + shape.extent[1];
  const std::vector<std::byte> stored = from_planes(frames.next_of(word_bytes * count), word_bytes, false);
  std::vector<int32_t> words(count);
  std::ranges::copy(stored, std::as_writable_bytes(std::span(words)).begin());
  const int32_t* inlines = words.data() + grid_field_words;
  const int32_t* crosslines = inlines + shape.extent[0];
  SurveyGrid grid = {{stored_line_field(words[0], words[1]), stored_line_field(words[2], words[3])},
                     {inlines, crosslines},
                     {crosslines, crosslines + shape.extent[1]}};
  if (!std::ranges::is_sorted(grid.inlines) || !std::ranges::is_sorted(grid.crosslines))
    refuse_stored_headers();
  return grid;
}

}  // namespace

bool has_segy_headers(Bytes metadata) {
  return text_of(metadata).starts_with(first_record_tag) || text_of(metadata).starts_with(second_record_tag);
}

SegyPacker::SegyPacker(Bytes file, const SegyLayout& layout, bool keeps_bits)
    : file_(file),
      layout_(layout),
      keeps_marks_(keeps_bits && layout.format.encoding.kind == Encoding::ibm) {}

void SegyPacker::add(Bytes headers, const std::byte* samples) {
  const size_t record_bytes = layout_.format.most_header_bytes();
  headers_.insert(headers_.end(), headers.begin(), headers.end());
  headers_.resize(headers_.size() + record_bytes - headers.size());
  if (headers_.size() == traces_per_header_frame(layout_.format) * record_bytes) pack_headers();
  if (keeps_marks_) add_marks(samples);
}

void SegyPacker::add_marks(const std::byte* samples) {
  for (uint64_t i = 0; i < layout_.samples; ++i) {
    marks_.push_back(
        ibm_mark(uint32_t(load_unsigned(samples + 4 * i, 4, layout_.format.encoding.big_endian))));
    has_marks_ = has_marks_ || marks_.back() != std::byte(0);
  }
  if (marks_.size() == traces_per_mark_frame(layout_.samples) * layout_.samples) pack_marks();
}

void SegyPacker::pack_headers() {
  const TraceFormat& format = layout_.format;
  append_frame(to_planes(headers_, format.most_header_bytes(), format.encoding.big_endian), header_frames_);
  headers_.clear();
}

void SegyPacker::pack_marks() {
  append_frame(marks_, mark_frames_);
  marks_.clear();
}

bool SegyPacker::fits_first_record() const {
  const Encoding encoding = layout_.format.encoding;
  return layout_.first_trace > 0 && layout_.end == file_.size() && layout_.format.extra_headers == 0 &&
         !has_marks_ && format_field.in(file_.data(), encoding.big_endian) == code_of(encoding);
}

std::vector<std::byte> SegyPacker::finish(const std::optional<SurveyGrid>& grid) {
  if (!headers_.empty()) pack_headers();
  if (!marks_.empty()) pack_marks();
  const bool is_second_record = grid || !fits_first_record();
  const Bytes tag = bytes_of(is_second_record ? second_record_tag : first_record_tag);
  std::vector<std::byte> metadata(tag.begin(), tag.end());
  if (is_second_record) {
    const TraceFormat& format = layout_.format;
    metadata.resize(opening_bytes);
    stored_code.set(metadata.data(), code_of(format.encoding), false);
    const uint64_t flags = (format.encoding.big_endian ? big_endian_flag : 0) |
                           (format.extra_headers_vary ? varying_headers_flag : 0) | (grid ? grid_flag : 0) |
                           (has_marks_ ? marks_flag : 0);
    stored_flags.set(metadata.data(), flags, false);
    stored_extra_headers.set(metadata.data(), format.extra_headers, false);
    stored_traces.set(metadata.data(), layout_.traces, false);
  }
  append_frame(file_.first(layout_.first_trace), metadata);
  if (is_second_record) append_frame(file_.subspan(layout_.end), metadata);
  if (grid) append_grid(*grid, metadata);
  metadata.insert(metadata.end(), header_frames_.begin(), header_frames_.end());
  if (has_marks_) metadata.insert(metadata.end(), mark_frames_.begin(), mark_frames_.end());
  return metadata;
}

SegyHeaders::SegyHeaders(const Shape& shape, Bytes metadata) {
  if (!has_segy_headers(metadata)) refuse_stored_headers();
  if (shape.axes < 2 || shape.extent[shape.axes - 1] == 0)
    refuse("the stream's SEG-Y headers do not fit its samples");
  samples_ = shape.extent[shape.axes - 1];
  traces_ = sample_count(shape) / samples_;
  if (text_of(metadata).starts_with(second_record_tag)) {
    read_second_record(shape, metadata);
    return;
  }
  header_frames_ = FrameReader(metadata.subspan(first_record_tag.size()));
  lead_ = header_frames_.next_up_to(max_file_header_bytes);
  format_.encoding = segy_encoding(lead_);
}

void SegyHeaders::read_second_record(const Shape& shape, Bytes record) {
  if (record.size() < opening_bytes) refuse_stored_headers();
  const uint64_t flags = stored_flags.in(record.data(), false);
  if ((flags & ~known_flags) != 0)
    throw Failure(Fault::unsupported, "the stream's SEG-Y headers need a later release");
  const auto encoding =
      encoding_of_code(stored_code.in(record.data(), false), (flags & big_endian_flag) != 0);
  if (!encoding) refuse_stored_headers();
  format_ = {*encoding, stored_extra_headers.in(record.data(), false), (flags & varying_headers_flag) != 0};
  if (format_.extra_headers > max_extra_headers || (format_.extra_headers_vary && format_.extra_headers == 0))
    refuse_stored_headers();

  header_frames_ = FrameReader(record.subspan(opening_bytes));
  lead_ = header_frames_.next_up_to(max_file_header_bytes);
  tail_ = header_frames_.next_up_to(max_file_header_bytes);
  if (!lead_.empty() && lead_.size() < segy_lead_bytes) refuse_stored_headers();
  if ((flags & grid_flag) != 0) grid_ = read_grid(shape, header_frames_);
  const uint64_t rows = std::exchange(traces_, stored_traces.in(record.data(), false));
  if (grid_ ? traces_ == 0 || traces_ > rows : traces_ != rows) refuse_stored_headers();

  if ((flags & marks_flag) == 0) return;
  if (encoding->kind != Encoding::ibm) refuse_stored_headers();
  FrameReader frames = header_frames_;
  for (uint64_t trace = 0; trace < traces_; trace += traces_per_header_frame(format_)) frames.skip();
  mark_frames_ = frames;
}

SegyHeaders::Trace SegyHeaders::next_trace() {
  const uint64_t trace = next_trace_++;
  const uint64_t per_frame = traces_per_header_frame(format_);
  const size_t record_bytes = format_.most_header_bytes();
  const bool big_endian = format_.encoding.big_endian;
  if (trace % per_frame == 0) {
    headers_ = from_planes(header_frames_.next_of(min(per_frame, traces_ - trace) * record_bytes),
                           record_bytes, big_endian);
  }
  const std::byte* header = &headers_[trace % per_frame * record_bytes];
  const std::optional<uint64_t> row = grid_ ? grid_->row_of(header, big_endian) : trace;
  if (!row) refuse_stored_headers();
  return {{header, format_.header_bytes(header)}, *row};
}

Bytes SegyHeaders::next_marks() {
  if (!mark_frames_) return {};
  const uint64_t trace = next_marked_trace_++;
  const uint64_t per_frame = traces_per_mark_frame(samples_);
  if (trace % per_frame == 0) marks_ = mark_frames_->next_of(min(per_frame, traces_ - trace) * samples_);
  return Bytes(marks_).subspan(trace % per_frame * samples_, samples_);
}

}  // namespace undula::io
