// The commands that print a record: info, compare and bench.
#include <algorithm>

#include "api/preparation.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/record.hpp"
#include "cli/store_file.hpp"
#include "cli/streams.hpp"
#include "core/failure.hpp"
#include "experiments/bench.hpp"
#include "io/complex.hpp"
#include "io/stored_survey.hpp"

namespace undula::cli {
namespace {

bool is_raw(const std::string& path) {
  return !names_a_stream(path) && io::format_of(path) == io::Format::raw;
}

// Each array is read in the light of those that say more about themselves.
int reading_order(const std::string& path) {
  if (names_a_stream(path)) return 0;
  return is_raw(path) ? 2 : 1;
}

// A survey is laid out as the stream beside it is, unless the options say otherwise.
io::TraceOptions survey_options(io::TraceOptions given, const io::Array* other) {
  if (other == nullptr) return given;
  const io::TraceOptions stored = io::stored_trace_options(other->shape, other->metadata);
  if (!given.format_code) given.format_code = stored.format_code;
  if (!given.grid || (stored.grid && !given.grid->inlines && !given.grid->crosslines))
    given.grid = stored.grid;
  return given;
}

// A raw file takes what the options leave open from the other array, or else is one line of samples.
io::Array read_side(const std::string& path, io::Expected expected, const io::Array* other, Meter& meter) {
  if (names_a_stream(path)) return StreamFile(path).decoded({}, meter);
  if (!is_raw(path))
    return read_input(path, {.shape = {}, .type = {}, .traces = survey_options(expected.traces, other)},
                      meter);
  if (!expected.type)
    expected.type = io::type_in_name(path).value_or(other != nullptr ? other->type : SampleType::f32);
  if (!expected.shape && other != nullptr) expected.shape = other->shape;
  if (!expected.shape)
    expected.shape = {1, {io::Mapping::of_file(path).bytes().size() / sample_bytes(*expected.type)}};
  return read_input(path, expected, meter);
}

experiments::Errors measured_errors(const Arguments& arguments) {
  const io::Expected expected = expected_layout(arguments);
  Meter meter;
  const bool b_first = reading_order(arguments.other) < reading_order(arguments.input);
  io::Array first = read_side(b_first ? arguments.other : arguments.input, expected, nullptr, meter);
  io::Array second = read_side(b_first ? arguments.input : arguments.other, expected, &first, meter);
  const bool complex = io::is_complex(first.shape, first.metadata);
  // A raw file of a complex array holds the two parts of each sample in turn.
  if (complex && is_raw(b_first ? arguments.input : arguments.other)) second.metadata = first.metadata;
  if (complex != io::is_complex(second.shape, second.metadata)) {
    throw Failure(Fault::corrupt,
                  "only one of " + arguments.input + " and " + arguments.other + " is complex");
  }
  io::Array& a = b_first ? second : first;
  const io::Array& b = b_first ? first : second;
  if (!same_shape(without_unit_axes(a.shape), without_unit_axes(b.shape))) {
    throw Failure(Fault::corrupt, "the shapes differ: " + arguments.input + " is " +
                                      shape_text(io::own_shape(a.shape, a.metadata)) + " and " +
                                      arguments.other + " is " +
                                      shape_text(io::own_shape(b.shape, b.metadata)));
  }
  api::Options named;
  named.missing = named_markers(arguments);
  for (const std::vector<double>& markers : {b.markers, api::markers_of(named, a.type)})
    a.markers.insert(a.markers.end(), markers.begin(), markers.end());
  return errors_between(a, b, meter);
}

std::string dtype_of(const Header& header) {
  if (io::is_complex(header.shape, header.metadata)) return io::dtype_name(header.type, true);
  return std::string(api::name_of(header.type));
}

std::string range_text(const io::SurveyAxis& lines) {
  return std::to_string(lines.numbers.front()) + ":" + std::to_string(lines.numbers.back());
}

// A benchmark knows nothing of complex samples or of markers, so their errors take one more round trip.
experiments::Errors round_trip_errors(const io::Array& array, const api::Options& options, Meter& meter) {
  api::Plan plan(array.shape, array.type, options);
  io::Array decoded;
  decoded.type = array.type;
  decoded.storage = io::Mapping::scratch(sample_count(array.shape) * sample_bytes(array.type));
  decoded.data = decoded.storage.writable();
  plan.decode(plan.encode({.data = array.data}), {.data = decoded.storage.writable()});
  return errors_between(array, decoded, meter);
}

Record& add_errors(Record& record, const experiments::Errors& errors) {
  return record.number("relative_error", errors.relative_error())
      .number("snr_db", errors.snr_db())
      .number("psnr_db", errors.psnr_db())
      .number("max_error", errors.max_error());
}

}  // namespace

void info(const Arguments& arguments) {
  if (holds_a_store(arguments.input)) return describe_store(arguments);
  const StreamFile stream(arguments.input, StreamFile::may_be_cut);
  const Header& header = stream.header();
  const uint64_t raw_bytes = sample_count(header.shape) * sample_bytes(header.type);
  Record record;
  record.shape("shape", io::own_shape(header.shape, header.metadata))
      .text("dtype", dtype_of(header))
      .text("codec", api::name_of(header.codec))
      .number("step", header.quantization.step)
      .number("ratio", double(raw_bytes) / double(header.stream_bytes))
      .count("stream_bytes", header.stream_bytes)
      .count("payload_bytes", header.payload_bytes)
      .count("metadata_bytes", header.metadata.size());
  if (const auto survey = io::stored_lines(header.shape, header.metadata)) {
    record.text("inlines", range_text(survey->inlines))
        .text("crosslines", range_text(survey->crosslines))
        .count("traces", survey->traces);
  }
  const std::vector<double> markers = stream.contents(whole(header.shape)).markers;
  if (markers.size() == 1) record.number("missing", markers.front());
  if (const uint64_t bytes = stream.file().bytes().size(); bytes < header.stream_bytes) {
    record.count("file_bytes", bytes);
    Meter().note(arguments.input + " is truncated: it has " + std::to_string(bytes) + " of its " +
                 std::to_string(header.stream_bytes) + " bytes; decompress --salvage writes what is left");
  }
  record.print(arguments.json);
}

void compare(const Arguments& arguments) {
  Record record;
  add_errors(record, measured_errors(arguments)).print(arguments.json);
}

void bench(const Arguments& arguments) {
  api::Options options = encoder_options(arguments);
  Meter meter;
  io::Array array = read_input(arguments.input, expected_layout(arguments), meter);
  meter.wipe();
  options = fitted_to(array, options, arguments);
  experiments::Benchmark result = experiments::bench(array.data, array.shape, array.type, options);
  array.markers = api::markers_of(options, array.type);
  if (io::is_complex(array.shape, array.metadata) || !array.markers.empty())
    result.errors = round_trip_errors(array, options, meter);
  meter.wipe();
  Record record;
  record.text("codec", result.codec).count("stream_bytes", result.stream_bytes).number("ratio", result.ratio);
  add_errors(record, result.errors)
      .number("encode_gbs", result.encode_gbs)
      .number("decode_gbs", result.decode_gbs)
      .text("backend", result.backend)
      .text("device", result.device)
      .print(arguments.json);
}

}  // namespace undula::cli
