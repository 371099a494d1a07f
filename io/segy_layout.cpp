#include "io/segy_layout.hpp"

#include <algorithm>
#include <optional>

#include "core/failure.hpp"
#include "io/refusal.hpp"
#include "io/text.hpp"

namespace undula::io {
namespace {

// A header field, by its first byte as the standard counts, from 1.
struct Word {
  size_t position;
  int bytes;
};

constexpr Word samples_field = {3221, 2};
constexpr Word format_field = {3225, 2};
constexpr Word long_samples_field = {3269, 4};  // from revision 2
constexpr Word revision_field = {3501, 1};
constexpr Word fixed_length_field = {3503, 2};
constexpr Word extended_texts_field = {3505, 2};
constexpr Word extra_headers_field = {3507, 4};  // from revision 2
constexpr Word trailers_field = {3529, 4};       // from revision 2
constexpr Word trace_samples_field = {115, 2};
constexpr Word inline_field = {189, 4};
constexpr Word crossline_field = {193, 4};
constexpr uint64_t until_end_text = 0xFFFF;

struct SampleFormat {
  uint64_t code;
  Encoding::Kind kind;
  int bytes;
};

constexpr SampleFormat sample_formats[] = {
    {1, Encoding::ibm, 4},
    {2, Encoding::signed_integer, 4},
    {3, Encoding::signed_integer, 2},
    {5, Encoding::ieee, 4},
    {6, Encoding::ieee, 8},
    {7, Encoding::signed_integer, 3},
    {8, Encoding::signed_integer, 1},
    {9, Encoding::signed_integer, 8},
    {10, Encoding::unsigned_integer, 4},
    {11, Encoding::unsigned_integer, 2},
    {12, Encoding::unsigned_integer, 8},
    {15, Encoding::unsigned_integer, 3},
    {16, Encoding::unsigned_integer, 1},
};

uint64_t field(const std::byte* header, Word word, bool big_endian) {
  return load_unsigned(header + word.position - 1, word.bytes, big_endian);
}

bool is_last_text(std::string_view text) {
  constexpr std::string_view ebcdic_end_text = "\xC5\x95\x84\xE3\x85\xA7\xA3\x5D\x5D";  // "EndText))"
  return lower_case(text).find("endtext))") != std::string::npos ||
         text.find(ebcdic_end_text) != std::string_view::npos;
}

uint64_t extended_texts(Bytes file, bool big_endian) {
  const uint64_t stated = field(file.data(), extended_texts_field, big_endian);
  if (stated != until_end_text) return stated <= max_extended_texts ? stated : 0;
  const size_t most = min((file.size() - segy_lead_bytes) / segy_text_bytes, max_extended_texts);
  for (size_t i = 0; i < most; ++i) {
    if (is_last_text(text_of(file.subspan(segy_lead_bytes + i * segy_text_bytes, segy_text_bytes))))
      return i + 1;
  }
  return 0;
}

uint64_t stated_samples(Bytes file, bool big_endian) {
  const auto read = [&](Word word) { return field(file.data(), word, big_endian); };
  if (read(revision_field) != 2) return read(samples_field);
  if (read(extra_headers_field) != 0 || read(trailers_field) != 0) {
    refuse("SEG-Y with additional trace headers or a data trailer is not supported");
  }
  return read(long_samples_field) != 0 ? read(long_samples_field) : read(samples_field);
}

uint64_t first_trace_samples(Bytes file, uint64_t first_trace, bool big_endian) {
  if (first_trace + trace_header_bytes > file.size()) return 0;
  return field(&file[first_trace], trace_samples_field, big_endian);
}

std::optional<SegyLayout> fitting(SegyLayout layout, uint64_t file_bytes) {
  if (layout.samples == 0 || layout.first_trace > file_bytes) return {};
  if ((file_bytes - layout.first_trace) % layout.trace_bytes() != 0) return {};
  layout.traces = (file_bytes - layout.first_trace) / layout.trace_bytes();
  return layout;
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

Encoding segy_encoding(Bytes lead) {
  if (lead.size() < segy_lead_bytes) {
    refuse("SEG-Y starts with 3600 bytes of headers, but there are only " + std::to_string(lead.size()));
  }
  const uint64_t big = field(lead.data(), format_field, true);
  const uint64_t code = min(big, field(lead.data(), format_field, false));
  for (const SampleFormat& format : sample_formats) {
    if (format.code == code) return {format.kind, format.bytes, code == big};
  }
  refuse("the SEG-Y sample format code is " + std::to_string(code) + ", not 1 to 3, 5 to 12, 15 or 16");
}

// The binary header's trace length is trusted first, as cropped files keep the old one in their trace
// headers. Before revision 1 the count of extended texts was unassigned, and may hold anything.
SegyLayout parse_segy(Bytes file) {
  const Encoding encoding = segy_encoding(file);
  const bool big_endian = encoding.big_endian;
  const uint64_t start = segy_lead_bytes + extended_texts(file, big_endian) * segy_text_bytes;
  const uint64_t samples = stated_samples(file, big_endian);
  const uint64_t own_samples = first_trace_samples(file, start, big_endian);
  if (const auto layout = fitting({encoding, start, samples, 0}, file.size())) return *layout;
  if (const auto layout = fitting({encoding, start, own_samples, 0}, file.size()); layout && samples == 0) {
    return *layout;
  }
  if (const auto layout = fitting({encoding, segy_lead_bytes, samples, 0}, file.size());
      layout && first_trace_samples(file, segy_lead_bytes, big_endian) == samples) {
    return *layout;
  }
  if (samples == 0 && own_samples == 0) refuse("the SEG-Y headers give no number of samples per trace");
  const SegyLayout stated = {encoding, start, samples != 0 ? samples : own_samples, 0};
  refuse("its " + std::to_string(file.size()) + " bytes are not " + std::to_string(start) +
         " of headers and whole traces of " + std::to_string(stated.trace_bytes()) + " (" +
         std::to_string(stated.samples) + " samples): the file is cut short, or its traces differ in length");
}

Survey::Survey(Bytes file, const SegyLayout& layout)
    : layout_(layout),
      lengths_count_(field(file.data(), fixed_length_field, layout.encoding.big_endian) != 1 &&
                     first_trace_samples(file, layout.first_trace, layout.encoding.big_endian) != 0) {}

void Survey::add(const std::byte* trace_header) {
  const bool big_endian = layout_.encoding.big_endian;
  const uint64_t samples = field(trace_header, trace_samples_field, big_endian);
  if (inlines_.empty()) first_length_ = samples;
  if (lengths_count_ && samples != 0 && samples != first_length_) {
    refuse("trace " + std::to_string(inlines_.size() + 1) + " has " + std::to_string(samples) +
           " samples and the first has " + std::to_string(first_length_) +
           "; traces that differ in length are not supported");
  }
  inlines_.push_back(int32_t(field(trace_header, inline_field, big_endian)));
  crosslines_.push_back(int32_t(field(trace_header, crossline_field, big_endian)));
}

Shape Survey::shape() const {
  const size_t length = max(line_length(inlines_, crosslines_), line_length(crosslines_, inlines_));
  if (length == 0) return {2, {layout_.traces, layout_.samples}};
  return {3, {layout_.traces / length, length, layout_.samples}};
}

}  // namespace undula::io
