#include "cli/options.hpp"

#include <cmath>

#include "core/failure.hpp"
#include "io/complex.hpp"
#include "io/text.hpp"

namespace undula::cli {
namespace {

[[noreturn]] void refuse(const std::string& cause) { throw Failure(Fault::argument, cause); }

double quality_value(Quality quality, const std::string& flag, const std::string& word) {
  std::string text = io::lower_case(io::unquoted(word));
  if (quality == Quality::snr && text.ends_with("db")) text.resize(text.size() - 2);
  const auto value = io::to_number(text);
  if (!value) refuse(flag + " takes a number like 40, 0.01 or 1e-2, not " + io::cited(word));
  return *value;
}

void set_quality(api::Options& options, const Arguments& arguments) {
  const struct {
    Quality quality;
    const char* flag;
    const Word& word;
  } choices[] = {{Quality::snr, "--snr", arguments.snr},
                 {Quality::max_error, "--max-error", arguments.max_error},
                 {Quality::ratio, "--ratio", arguments.ratio},
                 {Quality::scale, "--scale", arguments.scale},
                 {Quality::step, "--step", arguments.step}};
  int given = 0;
  for (const auto& choice : choices) {
    if (!choice.word) continue;
    options.quality = choice.quality;
    options.value = quality_value(choice.quality, choice.flag, *choice.word);
    ++given;
  }
  if (given != 1) refuse("give exactly one of --snr, --max-error, --ratio, --scale and --step");
}

Triple block_sides(const std::string& word, const Shape& shape) {
  const Shape sides = io::parse_shape(word);
  if (sides.axes > 3 || sample_count(sides) == 0)
    refuse("--block takes one to three sides, not " + io::cited(word));
  const auto side_of = [&](int axis) { return int64_t(sides.extent[axis]); };
  if (sides.axes == 3) return {side_of(0), side_of(1), side_of(2)};
  if (sides.axes == 2) return {1, side_of(0), side_of(1)};
  return {shape.axes == 3 && shape.extent[0] > 1 ? side_of(0) : 1, side_of(0), side_of(0)};
}

uint64_t format_code(const std::string& word) {
  const std::string name = io::lower_case(io::unquoted(word));
  if (name == "ibm") return 1;
  if (name == "ieee") return 5;
  const uint64_t code = io::to_count(name).value_or(0);
  if (io::encoding_of_code(code, false)) return code;
  refuse("--sample-format takes ibm, ieee, or a SEG-Y format code (1 to 3, 5 to 12, 15 or 16), not " +
         io::cited(word));
}

// "189", or "233:2" for a field of two bytes.
std::optional<io::HeaderField> line_field(const char* flag, const Word& word) {
  if (!word) return {};
  std::string_view text = io::unquoted(*word);
  const int bytes = text.ends_with(":2") ? 2 : 4;
  if (text.ends_with(":2") || text.ends_with(":4")) text.remove_suffix(2);
  const uint64_t position = io::to_count(text).value_or(0);
  if (position >= 1 && position <= io::trace_header_bytes + 1 - bytes)
    return io::HeaderField{position, bytes};
  refuse(std::string(flag) + " takes the first byte of a field in the trace header, from 1 to 237, " +
         "with :2 after it if the field has two bytes; not " + io::cited(*word));
}

io::TraceOptions trace_options(const Arguments& arguments) {
  io::TraceOptions options;
  if (arguments.sample_format) options.format_code = format_code(*arguments.sample_format);
  if (arguments.grid || arguments.inline_byte || arguments.crossline_byte) {
    options.grid = {line_field("--inline-byte", arguments.inline_byte),
                    line_field("--crossline-byte", arguments.crossline_byte)};
  }
  const bool has_traces =
      io::holds_traces(io::format_of(arguments.input)) || io::holds_traces(io::format_of(arguments.other));
  if (!has_traces && (options.format_code || options.grid)) {
    refuse(std::string(options.grid ? "--grid" : "--sample-format") + " is for SEG-Y and Seismic Unix files");
  }
  return options;
}

}  // namespace

api::Options machine_options(const Arguments& arguments) {
  api::Options options;
  if (arguments.backend) options.backend = api::parse_backend(io::unquoted(*arguments.backend));
  if (!arguments.threads) return options;
  const auto threads = io::to_count(*arguments.threads);
  if (!threads || *threads > api::max_threads) {
    refuse("--threads takes a whole number from 1 to " + std::to_string(api::max_threads) +
           ", or 0 for the default, not " + io::cited(*arguments.threads));
  }
  options.threads = int(*threads);
  return options;
}

std::vector<double> named_markers(const Arguments& arguments) {
  if (!arguments.missing) return {};
  if (io::lower_case(io::unquoted(*arguments.missing)) == "nan") return {NAN};
  if (const auto marker = io::to_number(io::unquoted(*arguments.missing))) return {*marker};
  refuse("--missing takes a number like -9999 or 1e20, not " + io::cited(*arguments.missing));
}

api::Options encoder_options(const Arguments& arguments) {
  api::Options options = machine_options(arguments);
  set_quality(options, arguments);
  if (arguments.codec) options.codec = api::parse_codec(io::unquoted(*arguments.codec));
  if (arguments.transform) options.transform = api::parse_transform(io::unquoted(*arguments.transform));
  options.cvx_local_rms = arguments.local_rms;
  options.missing = named_markers(arguments);
  if (io::extension_of(arguments.output) == ".cvx") {
    if (options.codec.value_or(Codec::cvx) != Codec::cvx)
      refuse("a .cvx file holds the codec cvx; write a .und");
    options.codec = Codec::cvx;
  }
  return options;
}

api::Options fitted_to(const io::Array& array, api::Options options, const Arguments& arguments) {
  if (io::is_complex(array.shape, array.metadata)) {
    if (options.codec == Codec::cvx)
      refuse("a cvx stream cannot say that its samples are complex; use another codec");
    if (options.quality == Quality::max_error) options.value *= io::part_of_complex_bound;
  }
  if (options.codec == Codec::cvx && !array.holes.empty()) {
    refuse("a cvx stream cannot say where a survey has holes; use another codec, or leave out --grid");
  }
  if (arguments.block) options.cvx_block = block_sides(*arguments.block, array.shape);
  try {
    api::resolve(array.shape, options);
  } catch (const Failure& failure) {
    refuse(failure.what());
  }
  return options;
}

io::Expected expected_layout(const Arguments& arguments) {
  io::Expected expected;
  if (arguments.shape) expected.shape = io::parse_shape(*arguments.shape);
  if (arguments.dtype) expected.type = api::parse_sample_type(io::unquoted(*arguments.dtype));
  expected.traces = trace_options(arguments);
  return expected;
}

}  // namespace undula::cli
