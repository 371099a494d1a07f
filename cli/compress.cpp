// SEG-Y rounds decoded samples to integers or IBM floats. A target is meant for the file that comes back, so
// it is tightened by what that rounding can add.
#include <cmath>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/streams.hpp"
#include "core/failure.hpp"

namespace undula::cli {
namespace {

// Rounding to a grid that holds the original at most doubles an error.
constexpr double doubling_db = 6.03;

// The last bits of a logarithm differ between machines, and must not reach the stream.
double rounded_up_db(double db) { return std::ceil(db * 1024) / 1024; }

bool is_integer(io::Encoding encoding) {
  return encoding.kind == io::Encoding::signed_integer || encoding.kind == io::Encoding::unsigned_integer;
}

double largest_magnitude(const io::Array& array) {
  double largest = 0;
  for (uint64_t i = 0, samples = sample_count(array.shape); i < samples; ++i) {
    largest = max(largest, abs(io::sample_at(array.data, array.type, i)));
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

void encode(const io::Array& array, const api::Options& options, io::OutputFile& file, Meter& meter) {
  const api::Input input = {
      .data = array.data, .metadata = array.metadata, .progress = meter.progress({&array.storage})};
  const Sink sink = [&](uint64_t offset, Bytes bytes) { file.write_at(offset, bytes); };
  file.truncate(api::Plan(array.shape, array.type, options).encode(input, sink));
}

// What rounding to integers adds depends on the samples, so it is measured.
void encode_until_snr_holds(const io::Array& array, api::Options options, io::OutputFile& file,
                            Meter& meter) {
  const double target = options.value;
  for (double margin = 0.02; options.value < target + doubling_db; margin *= 3) {
    encode(array, options, file, meter);
    const io::Array decoded = StreamFile("the new stream", file.map()).decoded(options, meter);
    const double reached = errors_between(array, decoded, meter, array.encoding).snr_db();
    if (!(reached < target)) return;
    options.value += rounded_up_db(target - reached) + margin;
  }
  options.value = target + doubling_db;
  encode(array, options, file, meter);
}

void note(const char* text) { std::fprintf(stderr, "undula: note: %s\n", text); }

}  // namespace

void compress(const Arguments& arguments) {
  api::Options options = encoder_options(arguments);
  const io::Expected expected = expected_layout(arguments);
  io::refuse_same_file(arguments.input, arguments.output);
  check_output_name(arguments.output);
  if (io::format_of(arguments.output) != io::Format::raw) {
    throw Failure(Fault::argument, arguments.output + " is named like an array; a stream ends in .und");
  }
  io::OutputFile file(arguments.output);
  Meter meter;
  io::Array array = read_input(arguments.input, expected, meter);
  meter.wipe();
  for (const std::string& path : array.files) io::refuse_same_file(path, arguments.output);
  options = fitted_to(array, options, arguments);
  if (options.codec == Codec::cvx && !array.metadata.empty()) {
    note("a cvx stream has no room for the file's headers, and holds the samples alone");
    array.metadata.clear();
  }
  options.value = value_before_rounding(array, options);
  if (options.quality == Quality::snr && is_integer(array.encoding)) {
    encode_until_snr_holds(array, options, file, meter);
  } else {
    encode(array, options, file, meter);
  }
  file.commit();
}

}  // namespace undula::cli
