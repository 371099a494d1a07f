// SEG-Y rounds decoded samples to integers or IBM floats. A target is meant for the file that comes back, so
// it is tightened by what that rounding can add.
#include <cmath>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/holes.hpp"
#include "cli/options.hpp"
#include "cli/streams.hpp"
#include "core/failure.hpp"

namespace undula::cli {
namespace {

// Rounding to a grid that holds the original at most doubles an error.
constexpr double doubling_db = 6.03;

// As an RMS, this has the library measure the array's.
constexpr double own_rms = -1;

// The last bits of a logarithm differ between machines, and must not reach the stream.
double rounded_up_db(double db) { return std::ceil(db * 1024) / 1024; }

bool is_integer(io::Encoding encoding) {
  return encoding.kind == io::Encoding::signed_integer || encoding.kind == io::Encoding::unsigned_integer;
}

double largest_magnitude(const io::Array& array) {
  double largest = 0;
  for (uint64_t i = 0, samples = sample_count(array.shape); i < samples; ++i) {
    largest = std::fmax(largest, abs(io::sample_at(array.data, array.type, i)));  // passes over holes
    if (i % (io::slab_bytes / sizeof(double)) == 0) array.storage.release();
  }
  return largest;
}

double value_before_rounding(const io::Array& array, const api::Options& options) {
  const bool is_ibm = array.encoding.kind == io::Encoding::ibm;
  if (options.quality == Quality::max_error) {
    return io::bound_before_rounding(options.value, array.encoding, is_ibm ? largest_magnitude(array) : 0);
  }
  if (options.quality != Quality::snr || !is_ibm) return options.value;
  // IBM floats round by a share of each value, so the bound on a sample is also one on the norm.
  const double relative_error =
      io::bound_before_rounding(std::pow(10, -options.value / 20), array.encoding, 1);
  return min(rounded_up_db(-20 * std::log10(relative_error)), options.value + doubling_db);
}

void encode(const io::Array& array, const api::Options& options, double rms, io::OutputFile& file,
            Meter& meter) {
  const api::Input input = {.data = array.data,
                            .metadata = array.metadata,
                            .rms = rms,
                            .progress = meter.progress({&array.storage})};
  const Sink sink = [&](uint64_t offset, Bytes bytes) { file.write_at(offset, bytes); };
  file.truncate(api::Plan(array.shape, array.type, options).encode(input, sink));
}

// The SNR of the real traces in the stream, both as they are decoded and as SEG-Y rounds them to integers.
double reached_snr(const io::Array& array, const api::Options& options, io::OutputFile& file, Meter& meter) {
  const io::Array decoded = StreamFile("the new stream", file.map()).decoded(options, meter);
  double snr = HUGE_VAL;
  if (!array.holes.empty()) snr = errors_between(array, decoded, meter).snr_db();
  if (is_integer(array.encoding))
    snr = min(snr, errors_between(array, decoded, meter, array.encoding).snr_db());
  return snr;
}

// What rounding to integers adds depends on the samples, and so does the share of the signal and of the error
// that lies in holes. So the SNR is measured, and the request is raised until it holds.
void encode_until_snr_holds(const io::Array& array, api::Options options, io::OutputFile& file,
                            Meter& meter) {
  const double target = options.value;
  const double enough = array.holes.empty() ? target + doubling_db : HUGE_VAL;
  for (double margin = 0.02;; margin *= 3) {
    encode(array, options, own_rms, file, meter);
    if (options.value >= enough) return;
    const double reached = reached_snr(array, options, file, meter);
    if (!(reached < target)) return;
    options.value = min(options.value + (rounded_up_db(target - reached) + margin), enough);
  }
}

// `undula compress shot*.f32` with two matches names the second array as the output.
void refuse_replacing_data(const std::string& path) {
  if (names_a_stream(path) || !io::file_exists(path) || holds_a_stream(path)) return;
  std::error_code error;
  if (std::filesystem::is_empty(path, error)) return;
  throw Failure(Fault::argument,
                path +
                    " exists and is no stream, so it is not replaced; compress takes one input, "
                    "and then an output that ends in .und");
}

}  // namespace

void compress(const Arguments& arguments) {
  api::Options options = encoder_options(arguments);
  io::Expected expected = expected_layout(arguments);
  const bool is_lossless = options.quality == Quality::max_error && options.value == 0;
  expected.traces.keeps_bits = is_lossless;
  expected.traces.suggests_grid = !is_lossless;
  io::refuse_same_file(arguments.input, arguments.output);
  check_output_name(arguments.output);
  if (io::format_of(arguments.output) != io::Format::raw) {
    throw Failure(Fault::argument, arguments.output + " is named like an array; a stream ends in .und");
  }
  io::OutputFile file(arguments.output);
  Meter meter;
  io::Array array = read_input(arguments.input, expected, meter);
  for (const std::string& path : array.files) io::refuse_same_file(path, arguments.output);
  refuse_replacing_data(arguments.output);
  options = fitted_to(array, options, arguments);
  if (options.codec == Codec::cvx && !array.metadata.empty()) {
    meter.note("a cvx stream has no room for the file's headers, and holds the samples alone");
    array.metadata.clear();
  }
  options.value = value_before_rounding(array, options);
  double rms = own_rms;
  if (!array.holes.empty()) {
    // The holes are still NaN, so this is the RMS of the real traces.
    rms = api::Plan(array.shape, array.type, options)
              .rms({.data = array.data, .progress = meter.progress({&array.storage})});
    fill_holes(array, options, rms, meter);
  }
  if (options.quality == Quality::snr && (is_integer(array.encoding) || !array.holes.empty())) {
    encode_until_snr_holds(array, options, file, meter);
  } else {
    encode(array, options, rms, file, meter);
  }
  file.commit();
}

}  // namespace undula::cli
