#include "cli/streams.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "api/restoration.hpp"
#include "cli/store_file.hpp"
#include "core/failure.hpp"
#include "io/complex.hpp"
#include "io/stored_survey.hpp"

namespace undula::cli {
namespace {

template <class Work>
auto naming(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    if (failure.fault() == Fault::device) throw;
    throw Failure(failure.fault(), name + ": " + failure.what());
  }
}

const void* sample_address(const io::Array& array, uint64_t index) {
  return static_cast<const std::byte*>(array.data) + index * sample_bytes(array.type);
}

// A piece of two arrays, without the samples that are missing, and with the second rounded to the encoding.
std::array<std::vector<double>, 2> live_samples(const io::Array& original, const io::Array& other,
                                                io::Encoding encoding, uint64_t start, uint64_t count) {
  const std::vector<bool>& holes = original.holes;
  const uint64_t length = sample_count(original.shape) / max<uint64_t>(holes.size(), 1);
  std::array<std::vector<double>, 2> samples;
  for (uint64_t row = start / length; row * length < start + count; ++row) {
    if (!holes.empty() && holes[row]) continue;
    for (uint64_t i = max(start, row * length); i < min(start + count, (row + 1) * length); ++i) {
      const double a = io::sample_at(original.data, original.type, i);
      const double b = io::rounded(io::sample_at(other.data, other.type, i), encoding, original.markers);
      if (a == b && std::ranges::count(original.markers, a) > 0) continue;
      samples[0].push_back(a);
      samples[1].push_back(b);
    }
  }
  return samples;
}

Header inspected(Bytes stream, StreamFile::Length length) {
  const bool is_ours = stream.size() >= 4 && io::load_unsigned(stream.data(), 4, false) == stream_magic;
  return is_ours && length == StreamFile::may_be_cut ? read_preamble(stream, UINT64_MAX)
                                                     : api::inspect(stream);
}

// A part that is not finite counts as no error here, since the sums over the parts see any mismatch.
double largest_modulus(const io::Array& original, const io::Array& other, uint64_t start, uint64_t count) {
  const auto error_at = [&](uint64_t index) {
    const double error =
        io::sample_at(other.data, other.type, index) - io::sample_at(original.data, original.type, index);
    return is_finite(error) ? error : 0;
  };
  double largest = 0;
  for (uint64_t i = start; i < start + count; i += 2)
    largest = max(largest, std::hypot(error_at(i), error_at(i + 1)));
  return largest;
}

}  // namespace

bool names_a_stream(const std::string& path) {
  const std::string extension = io::extension_of(path);
  return extension == ".und" || extension == ".cvx";
}

bool holds_a_stream(const std::string& path) {
  try {
    const io::Mapping file = io::Mapping::of_file(path);
    if (holds_a_store(path)) return true;
    if (file.bytes().size() >= 4 && io::load_unsigned(file.bytes().data(), 4, false) == stream_magic)
      return true;
    // CvxCompress's streams have no magic number, so only a valid one counts.
    api::inspect(file.bytes());
    return true;
  } catch (const Failure&) {
    return false;
  }
}

void check_output_name(const std::string& path) {
  if (path == "-") throw Failure(Fault::argument, "the output must be a file, not standard output");
  const std::string extension = io::extension_of(path);
  for (const char* foreign :
       {".h5", ".hdf5", ".nc", ".zarr", ".npz", ".mat", ".csv", ".txt", ".gz", ".zst", ".zip"}) {
    if (extension != foreign) continue;
    throw Failure(Fault::argument, path +
                                       " is named like a format that undula does not write; a stream ends in "
                                       ".und, and an array in .npy, .rsf, .sgy or, for raw samples, .bin");
  }
}

StreamFile::StreamFile(std::string name, io::Mapping file, Length length)
    : name_(std::move(name)),
      file_(std::move(file)),
      header_(naming(name_, [&] { return inspected(file_.bytes(), length); })) {}

io::Contents StreamFile::contents(const Window& window) const {
  return {header_.shape, window, header_.type, header_.metadata,
          naming(name_, [&] { return api::stored_markers(header_); })};
}

void StreamFile::decode(const api::Options& options, const Window& window, void* samples,
                        const io::Mapping& storage, Meter& meter) const {
  const api::Output output = {
      .data = samples, .window = window, .progress = meter.progress({&file_, &storage})};
  naming(name_, [&] { api::Plan(header_, options).decode(file_.bytes(), output); });
}

io::Array StreamFile::decoded(const api::Options& options, Meter& meter) const {
  io::Array array;
  array.shape = header_.shape;
  array.type = header_.type;
  array.metadata.assign(header_.metadata.begin(), header_.metadata.end());
  array.storage = io::Mapping::scratch(sample_count(array.shape) * sample_bytes(array.type));
  array.data = array.storage.writable();
  decode(options, whole(array.shape), array.storage.writable(), array.storage, meter);
  array.markers = api::stored_markers(header_);
  array.holes = io::stored_holes(array.shape, array.metadata);
  io::blank_holes(array.holes, {array.shape, whole(array.shape), array.type, {}}, array.storage.writable(),
                  array.storage);
  return array;
}

io::Array read_input(const std::string& path, io::Expected expected, Meter& meter) {
  if (names_a_stream(path))
    throw Failure(Fault::argument, path + " is a stream, not an array; decompress it first");
  expected.takes_complex = true;
  io::Array array = io::read_array(path, expected, meter.report("reading"));
  const std::string subject = path + ": ";
  for (const std::string& note : array.notes) meter.note(subject + note);
  return array;
}

experiments::Errors errors_between(const io::Array& original, const io::Array& other, Meter& meter,
                                   io::Encoding encoding) {
  constexpr uint64_t piece = io::slab_bytes / 32;
  const uint64_t samples = sample_count(original.shape);
  const io::Report report = meter.report("comparing");
  experiments::Errors errors;
  for (uint64_t start = 0; start < samples; start += piece) {
    const uint64_t count = min(piece, samples - start);
    if (encoding.kind == io::Encoding::ieee && original.holes.empty() && original.markers.empty()) {
      errors.add(sample_address(original, start), original.type, sample_address(other, start), other.type,
                 count);
    } else {
      const auto [a, b] = live_samples(original, other, encoding, start, count);
      errors.add(a.data(), SampleType::f64, b.data(), SampleType::f64, a.size());
    }
    if (io::is_complex(original.shape, original.metadata)) {
      errors.largest_error = max(errors.largest_error, largest_modulus(original, other, start, count));
    }
    original.storage.release();
    other.storage.release();
    report(double(start + count) / double(samples));
  }
  return errors;
}

}  // namespace undula::cli
