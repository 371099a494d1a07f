// SEG-Y rounds decoded samples to integers or IBM floats. A target is meant for the file that comes back, so
// it is tightened by what that rounding can add.
#include <algorithm>
#include <cmath>
#include <filesystem>

#include "api/preparation.hpp"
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
    const double sample = io::sample_at(array.data, array.type, i);
    if (abs(sample) > largest && std::ranges::count(array.markers, sample) == 0) largest = abs(sample);
    if (i % (io::slab_bytes / sizeof(double)) == 0) array.storage.release();
  }
  return largest;
}

double bound_before_rounding(const io::Array& array, double bound) {
  const double largest = array.encoding.kind == io::Encoding::ibm ? largest_magnitude(array) : 0;
  // A sample that would round to a marker moves to its neighbour. No integer does so under a bound of less
  // than 1.
  for (const double marker : array.markers) {
    if (is_integer(array.encoding) ? bound >= 1 : abs(marker) <= 2 * (largest + bound))
      bound = max(bound - io::spacing_at(marker, array.encoding), is_integer(array.encoding) ? 0.5 : 0.0);
  }
  return io::bound_before_rounding(bound, array.encoding, largest);
}

double value_before_rounding(const io::Array& array, const api::Options& options) {
  const bool is_ibm = array.encoding.kind == io::Encoding::ibm;
  if (options.quality == Quality::max_error) return bound_before_rounding(array, options.value);
  if (options.quality != Quality::snr || !is_ibm) return options.value;
  // IBM floats round by a share of each value, so the bound on a sample is also one on the norm.
  const double relative_error =
      io::bound_before_rounding(std::pow(10, -options.value / 20), array.encoding, 1);
  return min(rounded_up_db(-20 * std::log10(relative_error)), options.value + doubling_db);
}

// Calls work(plan, input). Markers need a copy of the samples, which like them need not fit in memory.
template <class Work>
auto with_plan(const io::Array& array, const api::Options& options, double rms, Meter& meter,
               const Work& work) {
  const uint64_t bytes = sample_count(array.shape) * sample_bytes(array.type);
  const io::Mapping room = io::Mapping::scratch(api::needs_preparation(options) ? bytes : 0);
  api::Plan plan(array.shape, array.type, options);
  return work(plan, api::Input{.data = array.data,
                               .metadata = array.metadata,
                               .rms = rms,
                               .progress = meter.progress({&array.storage, &room}),
                               .room = room.writable()});
}

void encode(const io::Array& array, const api::Options& options, double rms, io::OutputFile& file,
            Meter& meter) {
  const Sink sink = [&](uint64_t offset, Bytes bytes) { file.write_at(offset, bytes); };
  file.truncate(with_plan(array, options, rms, meter, [&](api::Plan& plan, const api::Input& input) {
    return plan.encode(input, sink);
  }));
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
  const double enough = array.holes.empty() && array.markers.empty() ? target + doubling_db : HUGE_VAL;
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
  array.markers = api::markers_of(options, array.type);
  options.value = value_before_rounding(array, options);
  double rms = own_rms;
  if (!array.holes.empty()) {
    // The holes are still NaN, so this is the RMS of the real traces.
    rms = with_plan(array, options, own_rms, meter,
                    [](api::Plan& plan, const api::Input& input) { return plan.rms(input); });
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
