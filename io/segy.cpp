#include "io/segy.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "io/segy_headers.hpp"

namespace undula::io {
namespace {

size_t traces_per_slab(uint64_t trace_bytes) { return max<size_t>(slab_bytes / 4 / trace_bytes, 1); }

// Returns whether the array's type holds every sample exactly.
bool read_samples(Bytes file, const SegyLayout& layout, Array& array, const Mapping& source,
                  const Report& report) {
  const size_t row_bytes = layout.samples * sample_bytes(array.type);
  array.storage = Mapping::scratch(layout.traces * row_bytes);
  array.data = array.storage.bytes().data();
  const size_t slab = traces_per_slab(layout.trace_bytes());
  for (size_t trace = 0; trace < layout.traces; ++trace) {
    const std::byte* from = &file[layout.first_trace + trace * layout.trace_bytes() + trace_header_bytes];
    std::byte* to = array.storage.writable() + trace * row_bytes;
    if (!decode_samples(from, layout.encoding, layout.samples, array.type, to)) return false;
    if ((trace + 1) % slab != 0) continue;
    source.release();
    array.storage.release();
    if (report) report(double(trace) / double(layout.traces));
  }
  return true;
}

void read_headers(Bytes file, const SegyLayout& layout, Array& array, const Mapping& source) {
  Survey survey(file, layout);
  array.metadata = pack_file_header(file.first(layout.first_trace));
  std::vector<std::byte> frame;
  const size_t slab = traces_per_slab(layout.trace_bytes());
  for (size_t trace = 0; trace < layout.traces; ++trace) {
    const std::byte* header = &file[layout.first_trace + trace * layout.trace_bytes()];
    survey.add(header);
    frame.insert(frame.end(), header, header + trace_header_bytes);
    if ((trace + 1) % slab == 0) source.release();
    if ((trace + 1) % frame_traces != 0 && trace + 1 < layout.traces) continue;
    pack_trace_headers(frame, layout.encoding.big_endian, array.metadata);
    frame.clear();
  }
  array.shape = survey.shape();
}

bool in_window(const Contents& contents, uint64_t trace) {
  for (int axis = contents.shape.axes - 2; axis >= 0; --axis) {
    const uint64_t position = trace % contents.shape.extent[axis];
    if (position < contents.window.begin[axis] || position >= contents.window.end[axis]) return false;
    trace /= contents.shape.extent[axis];
  }
  return true;
}

}  // namespace

Array read_segy(Bytes file, const Mapping& source, const Report& report) {
  const SegyLayout layout = parse_segy(file);
  Array array;
  array.encoding = layout.encoding;
  array.type = usual_type(layout.encoding);
  read_headers(file, layout, array, source);
  while (!read_samples(file, layout, array, source, report)) {
    if (array.type == SampleType::f64) {
      throw Failure(Fault::corrupt, "it has integers past 2^53, which float64 does not hold exactly");
    }
    array.type = SampleType::f64;
  }
  return array;
}

void check_segy_contents(const Contents& contents) {
  if (!has_segy_headers(contents.metadata)) {
    throw Failure(
        Fault::argument,
        "SEG-Y output needs the headers of a stream that was made from SEG-Y; write .npy, .rsf or raw");
  }
  const Encoding encoding = SegyHeaders(contents.metadata).encoding();
  const int last = contents.shape.axes - 1;
  if (last < 1 || contents.shape.extent[last] == 0 ||
      (encoding.kind == Encoding::ieee && usual_type(encoding) != contents.type)) {
    throw Failure(Fault::corrupt, "the stream's SEG-Y headers do not fit its samples");
  }
  if (contents.window.begin[last] != 0 || contents.window.end[last] != contents.shape.extent[last]) {
    throw Failure(Fault::argument, "a SEG-Y window holds whole traces; write .npy to cut the last axis");
  }
}

void write_segy(const Contents& contents, const Mapping& samples, const std::function<void(Bytes)>& append,
                const Report& report) {
  SegyHeaders stored(contents.metadata);
  append(stored.file_header());
  const uint64_t length = contents.shape.extent[contents.shape.axes - 1];
  const SegyLayout layout = {stored.encoding(), 0, length, sample_count(contents.shape) / length};
  const std::byte* row = samples.bytes().data();
  std::vector<std::byte> headers;
  std::vector<std::byte> slab;
  for (uint64_t trace = 0; trace < layout.traces; ++trace) {
    if (trace % frame_traces == 0) headers = stored.next(min(frame_traces, layout.traces - trace));
    if (!in_window(contents, trace)) continue;
    slab.resize(slab.size() + layout.trace_bytes());
    std::byte* to = &slab[slab.size() - layout.trace_bytes()];
    to = std::copy_n(&headers[trace % frame_traces * trace_header_bytes], trace_header_bytes, to);
    encode_samples(row, contents.type, length, layout.encoding, to);
    row += length * sample_bytes(contents.type);
    if (slab.size() < slab_bytes / 16) continue;
    append(slab);
    slab.clear();
    samples.release();
    if (report) report(double(trace) / double(layout.traces));
  }
  append(slab);
}

}  // namespace undula::io
