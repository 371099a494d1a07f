#include <algorithm>

#include "io/refusal.hpp"
#include "io/segy.hpp"
#include "io/segy_headers.hpp"
#include "io/stored_survey.hpp"

namespace undula::io {
namespace {

uint64_t traces_in_window(const Contents& contents) {
  SegyHeaders stored(contents.shape, contents.metadata);
  uint64_t count = 0;
  for (uint64_t trace = 0; trace < stored.traces(); ++trace)
    count += row_in_window(contents, stored.next_trace().row) ? 1 : 0;
  return count;
}

// Readers of revision 2 stop after the stated number of traces, so a window states its own.
std::vector<std::byte> lead_of_window(const SegyHeaders& stored, const Contents& contents) {
  std::vector<std::byte> lead(stored.lead().begin(), stored.lead().end());
  const bool big_endian = stored.format().encoding.big_endian;
  if (!lead.empty() && is_revision_2(lead.data()) &&
      trace_count_field.in(lead.data(), big_endian) == stored.traces()) {
    trace_count_field.set(lead.data(), traces_in_window(contents), big_endian);
  }
  return lead;
}

void encode_trace(const void* row, const Contents& contents, Encoding encoding, std::byte* to) {
  const uint64_t length = contents.shape.extent[contents.shape.axes - 1];
  encode_samples(row, contents.type, length, encoding, to);
  if (contents.markers.empty() || encoding.kind == Encoding::ieee) return;
  for (uint64_t i = 0; i < length; ++i) {
    const double sample = sample_at(row, contents.type, i);
    const double value = is_finite(sample) ? rounded(sample, encoding, contents.markers) : sample;
    encode_samples(&value, SampleType::f64, 1, encoding, to + i * encoding.bytes);
  }
}

void restore_ibm_bits(const void* row, SampleType type, Bytes marks, bool big_endian, std::byte* to) {
  for (size_t i = 0; i < marks.size(); ++i) {
    if (marks[i] != std::byte(0))
      store_unsigned(to + 4 * i, marked_ibm(sample_at(row, type, i), marks[i]), 4, big_endian);
  }
}

}  // namespace

void check_trace_contents(const Contents& contents, Format format) {
  const std::string name = format == Format::su ? "Seismic Unix" : "SEG-Y";
  const std::string need =
      name + " output needs the headers of a stream that was made from " + name + "; write ";
  if (!has_segy_headers(contents.metadata)) throw Failure(Fault::argument, need + ".npy, .rsf or raw");
  const SegyHeaders stored(contents.shape, contents.metadata);
  if (stored.is_seismic_unix() != (format == Format::su)) {
    throw Failure(Fault::argument,
                  need + (stored.is_seismic_unix() ? ".su" : ".sgy") + ", .npy, .rsf or raw");
  }
  const Encoding encoding = stored.format().encoding;
  if (encoding.kind == Encoding::ieee && usual_type(encoding) != contents.type) {
    refuse("the stream's SEG-Y headers do not fit its samples");
  }
  const int last = contents.shape.axes - 1;
  if (contents.window.begin[last] != 0 || contents.window.end[last] != contents.shape.extent[last]) {
    throw Failure(Fault::argument,
                  "a " + name + " window holds whole traces; write .npy to cut the last axis");
  }
}

void write_traces(const Contents& contents, const Mapping& samples, const std::function<void(Bytes)>& append,
                  const Report& report) {
  SegyHeaders stored(contents.shape, contents.metadata);
  append(lead_of_window(stored, contents));
  const Encoding encoding = stored.format().encoding;
  const uint64_t length = contents.shape.extent[contents.shape.axes - 1];
  const uint64_t row_bytes = length * sample_bytes(contents.type);
  PageReleaser pages(&samples);
  std::vector<std::byte> slab;
  for (uint64_t number = 0; number < stored.traces(); ++number) {
    const SegyHeaders::Trace trace = stored.next_trace();
    const Bytes marks = stored.next_marks();
    const std::optional<uint64_t> row = row_in_window(contents, trace.row);
    if (!row) continue;
    const std::byte* from = &samples.bytes()[*row * row_bytes];
    slab.insert(slab.end(), trace.headers.begin(), trace.headers.end());
    const size_t start = slab.size();
    slab.resize(start + length * encoding.bytes);
    encode_trace(from, contents, encoding, &slab[start]);
    restore_ibm_bits(from, contents.type, marks, encoding.big_endian, &slab[start]);
    pages.visited(row_bytes);
    if (slab.size() < slab_bytes / 16) continue;
    append(slab);
    slab.clear();
    if (report) report(double(number) / double(stored.traces()));
  }
  append(slab);
  append(stored.tail());
}

}  // namespace undula::io
