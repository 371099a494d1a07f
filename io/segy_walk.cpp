#include "io/segy_walk.hpp"

#include <algorithm>

#include "io/refusal.hpp"

namespace undula::io {
namespace {

// Steps are judged over this much of the file. It also limits a tail that no header announces.
constexpr uint64_t judged_bytes = uint64_t(32) << 20;

// A letter or a line end in ASCII or EBCDIC, or the mark that DOS put at the end of a file.
bool is_text(std::byte byte) {
  constexpr std::string_view controls = "\t\n\r\x15\x1A";
  return (byte >= std::byte(' ') && byte != std::byte(0xFF)) ||
         controls.find(char(byte)) != std::string_view::npos;
}

bool is_zero(std::byte byte) { return byte == std::byte(0); }

// Where the run of bytes that pass the test begins, for a run that ends with the file.
template <class Test>
uint64_t final_run(Bytes file, const Test& passes) {
  uint64_t start = file.size();
  while (start > 0 && file.size() - start < judged_bytes && passes(file[start - 1])) --start;
  return start;
}

bool is_blank(const std::byte* header) { return std::all_of(header, header + trace_header_bytes, is_zero); }

// The headers of neighbouring traces use much the same fields, and repeat most of their bytes.
bool are_alike(const std::byte* a, const std::byte* b) {
  size_t equal = 0;
  size_t used_in_both = 0;
  size_t used_in_one = 0;
  for (size_t i = 0; i < trace_header_bytes; ++i) {
    equal += a[i] == b[i] ? 1 : 0;
    used_in_both += !is_zero(a[i]) && !is_zero(b[i]) ? 1 : 0;
    used_in_one += is_zero(a[i]) != is_zero(b[i]) ? 1 : 0;
  }
  return could_be_trace_header(a) && 2 * equal >= trace_header_bytes && 2 * used_in_both > used_in_one;
}

uint64_t own_samples(const TraceFormat& format, const std::byte* header) {
  const bool big_endian = format.encoding.big_endian;
  const uint64_t extended = format.extra_headers > 0 ? extension_samples_field.in(header, big_endian) : 0;
  return extended != 0 ? extended : trace_samples_field.in(header, big_endian);
}

}  // namespace

bool could_be_trace_header(const std::byte* header) {
  return size_t(std::count_if(header, header + trace_header_bytes, is_zero)) >= trace_header_bytes / 4;
}

Walker::Walker(const MappedBytes& file, StatedEnd stated)
    : file_(file),
      stated_(stated),
      padding_from_(final_run(file.bytes,
                              [&](std::byte byte) {
                                return byte == file.bytes.back() &&
                                       (is_zero(byte) || byte == std::byte(0xFF));
                              })),
      text_from_(final_run(file.bytes, [](std::byte byte) { return is_text(byte) || is_zero(byte); })) {}

// The result is past the end of the file if the trace is not whole.
uint64_t Walker::trace_end(const SegyLayout& layout, uint64_t at) const {
  const TraceFormat& format = layout.format;
  const bool count_is_there = file_.bytes.size() - at >= 2 * trace_header_bytes;
  return at + (count_is_there ? format.header_bytes(&file_.bytes[at]) : format.most_header_bytes()) +
         layout.sample_bytes();
}

// A trace header opens with two counters, and those hold bytes that are not text.
bool Walker::opens_trailer(uint64_t at) const {
  if (at < text_from_) return false;
  const Bytes rest = file_.bytes.subspan(at);
  return std::ranges::all_of(rest.first(min<size_t>(rest.size(), 8)), is_text);
}

// Whether what lies at `next` is another trace header, to judge by the one at `trace`.
bool Walker::follows_on(const SegyLayout& layout, uint64_t trace, uint64_t next) const {
  if (file_.bytes.size() - next < trace_header_bytes) return false;
  const auto has_the_length = [&](uint64_t at) {
    return trace_samples_field.in(&file_.bytes[at], layout.format.encoding.big_endian) == layout.samples;
  };
  return are_alike(&file_.bytes[trace], &file_.bytes[next]) ||
         (has_the_length(trace) && has_the_length(next));
}

// The stated counts can be stale too, so they end the walk only where no trace follows.
bool Walker::ends_as_stated(const Walk& walk, uint64_t last_trace) const {
  const SegyLayout& layout = walk.layout;
  const uint64_t rest = file_.bytes.size() - layout.end;
  const bool has_room_for_no_trace = trace_end(layout, layout.end) > file_.bytes.size();
  const bool by_trailers = stated_.trailers > 0 && rest == uint64_t(stated_.trailers) * segy_text_bytes;
  const bool by_traces = layout.traces == stated_.traces &&
                         (stated_.trailers != 0 || has_room_for_no_trace || layout.end >= padding_from_);
  return (by_trailers || by_traces) && rest <= max_file_header_bytes &&
         !follows_on(layout, last_trace, layout.end);
}

void Walker::judge_step(Walk& walk, uint64_t trace, uint64_t next) const {
  if (next - walk.layout.first_trace > judged_bytes) return;
  if (is_blank(&file_.bytes[trace]) && is_blank(&file_.bytes[next])) return;
  ++(follows_on(walk.layout, trace, next) ? walk.good_steps : walk.bad_steps);
}

Walk Walker::walk(const SegyLayout& candidate) const {
  const uint64_t size = file_.bytes.size();
  Walk walk = {candidate};
  SegyLayout& layout = walk.layout;
  layout.end = layout.first_trace;
  if (layout.end > size) return walk;
  // Padding that divides into whole traces cannot be told from dead traces, and is read as such. So this
  // shorter walk is the answer only if the longer one ends within a trace.
  std::optional<Walk> up_to_padding;
  PageReleaser pages(layout.format.extra_headers_vary ? file_.source : nullptr);
  for (uint64_t last_trace = 0; layout.end < size; ++layout.traces) {
    const uint64_t at = layout.end;
    if (layout.traces > 0 && (opens_trailer(at) || ends_as_stated(walk, last_trace))) break;
    if (layout.traces > 0 && at >= padding_from_ && !up_to_padding) {
      up_to_padding = walk;
      up_to_padding->fits = true;
    }
    const uint64_t next = trace_end(layout, at);
    if (next > size) return up_to_padding.value_or(walk);
    if (layout.traces > 0) judge_step(walk, last_trace, at);
    pages.passed(next - at);
    last_trace = at;
    layout.end = next;
  }
  walk.fits = true;
  return walk;
}

void Walker::refuse_several_lengths(const SegyLayout& layout) const {
  const uint64_t size = file_.bytes.size();
  const uint64_t header_bytes = layout.format.most_header_bytes();
  uint64_t shortest = UINT64_MAX;
  uint64_t longest = 0;
  PageReleaser pages(file_.source);
  for (uint64_t at = layout.first_trace; at != size;) {
    if (at > size) return;
    if (opens_trailer(at)) break;
    if (size - at < header_bytes) return;
    const uint64_t samples = own_samples(layout.format, &file_.bytes[at]);
    if (samples == 0) return;
    shortest = min(shortest, samples);
    longest = max(longest, samples);
    const uint64_t trace_bytes = header_bytes + samples * layout.format.encoding.bytes;
    at += trace_bytes;
    pages.passed(trace_bytes);
  }
  if (shortest >= longest) return;
  refuse("its traces differ in length, from " + std::to_string(shortest) + " to " + std::to_string(longest) +
         " samples; an array needs them padded to one length");
}

}  // namespace undula::io
