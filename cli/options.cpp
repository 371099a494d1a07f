#include "cli/options.hpp"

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

api::Options encoder_options(const Arguments& arguments) {
  api::Options options = machine_options(arguments);
  set_quality(options, arguments);
  if (arguments.codec) options.codec = api::parse_codec(io::unquoted(*arguments.codec));
  if (arguments.transform) options.transform = api::parse_transform(io::unquoted(*arguments.transform));
  options.cvx_local_rms = arguments.local_rms;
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
  return expected;
}

}  // namespace undula::cli
