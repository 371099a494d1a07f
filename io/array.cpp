#include "io/array.hpp"

#include "core/failure.hpp"
#include "io/complex.hpp"
#include "io/npy.hpp"
#include "io/rsf.hpp"
#include "io/segy.hpp"
#include "io/stored_survey.hpp"
#include "io/text.hpp"

namespace undula::io {
namespace {

FlatLayout raw_layout(const std::string& path, const Expected& expected) {
  if (!expected.shape) {
    throw Failure(
        Fault::argument,
        "a raw file needs --shape, slowest axis first; only .npy, .rsf, .sgy, .segy and .su hold their own");
  }
  const SampleType type = expected.type.value_or(type_in_name(path).value_or(SampleType::f32));
  return {*expected.shape, {Encoding::ieee, sample_bytes(type), false}};
}

// Release 1 read a .su file as raw, given a shape that covers all of it.
bool is_raw_by_size(const Mapping& file, const Expected& expected) {
  return expected.shape && !expected.traces.grid && !expected.traces.format_code &&
         sample_count(*expected.shape) * sample_bytes(expected.type.value_or(SampleType::f32)) ==
             file.bytes().size();
}

Array read_any(const std::string& path, const Expected& expected, const Report& report) {
  const Format format = format_of(path);
  if (format == Format::rsf) return read_rsf(path, report);
  Mapping file = Mapping::of_file(path);
  if (format == Format::su && is_raw_by_size(file, expected)) {
    Array array = read_flat(std::move(file), raw_layout(path, expected), report);
    array.notes.emplace_back(
        "--shape leaves no room for trace headers, so it is read as raw samples; "
        "leave it out to read Seismic Unix");
    return array;
  }
  if (holds_traces(format)) return read_traces({file.bytes(), &file}, format, expected, report);
  const FlatLayout layout = format == Format::npy ? parse_npy(file.bytes()) : raw_layout(path, expected);
  return read_flat(std::move(file), layout, report);
}

void check_expected(const Array& array, const Expected& expected) {
  const bool complex = is_complex(array.shape, array.metadata);
  if (complex && !expected.takes_complex)
    throw Failure(Fault::corrupt, "it is complex, and a real array is needed");
  const Shape shape = own_shape(array.shape, array.metadata);
  if (expected.shape && !same_shape(*expected.shape, shape)) {
    throw Failure(Fault::corrupt,
                  "its shape is " + shape_text(shape) + ", not " + shape_text(*expected.shape));
  }
  if (expected.type && *expected.type != array.type) {
    throw Failure(Fault::corrupt, "it holds " + dtype_name(array.type, complex) + ", not " +
                                      dtype_name(*expected.type, false));
  }
}

// Writes what precedes the samples, or refuses the contents before any work is spent on them.
void start(OutputFile& file, const std::string& path, const Contents& contents) {
  const Format format = format_of(path);
  const bool complex = is_complex(contents.shape, contents.metadata);
  if (complex && format != Format::npy && format != Format::raw) {
    throw Failure(Fault::argument, "the samples are complex; write .npy or raw");
  }
  if (holds_traces(format)) check_trace_contents(contents, format);
  if (format == Format::rsf) file.append(bytes_of(rsf_header(contents)));
  if (format == Format::npy) {
    const Shape shape = shape_of(contents.window, own_shape(contents.shape, contents.metadata).axes);
    file.append(bytes_of(npy_header(shape, contents.type, complex)));
  }
  if (type_in_name(path).value_or(contents.type) != contents.type) {
    throw Failure(Fault::argument,
                  "the samples are " + dtype_name(contents.type, complex) + ", unlike the name " + path);
  }
}

}  // namespace

Format format_of(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return Format::npy;
  if (extension == ".rsf") return Format::rsf;
  if (extension == ".su") return Format::su;
  return extension == ".sgy" || extension == ".segy" ? Format::segy : Format::raw;
}

std::optional<SampleType> type_in_name(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension != ".f32" && extension != ".f64") return {};
  return extension == ".f32" ? SampleType::f32 : SampleType::f64;
}

Array read_array(const std::string& path, const Expected& expected, const Report& report) {
  try {
    Array array = read_any(path, expected, report);
    check_expected(array, expected);
    array.files.push_back(path);
    return array;
  } catch (const Failure& failure) {
    if (failure.fault() == Fault::io) throw;
    throw Failure(failure.fault(), path + ": " + failure.what());
  }
}

ArrayOutput::ArrayOutput(const std::string& path, const Contents& contents)
    : file_(path), format_(format_of(path)), contents_(contents) {
  start(file_, path, contents);
  const uint64_t bytes =
      sample_count(shape_of(contents.window, contents.shape.axes)) * sample_bytes(contents.type);
  in_place_ = !holds_traces(format_) && bytes > slab_bytes;
  start_ = in_place_ ? file_.size() : 0;
  storage_ = in_place_ ? file_.map(bytes) : Mapping::scratch(bytes);
}

void ArrayOutput::commit(const Report& report) {
  if (holds_traces(format_)) {
    write_traces(
        contents_, storage_, [this](Bytes bytes) { file_.append(bytes); }, report);
  } else {
    blank_holes(stored_holes(contents_.shape, contents_.metadata), contents_, samples(), storage_);
    if (!in_place_) file_.append(storage_.bytes());
  }
  storage_ = {};
  file_.commit();
}

void write_array(const std::string& path, const Shape& shape, SampleType type, const void* data) {
  OutputFile file(path);
  start(file, path, {shape, whole(shape), type, {}});
  file.append({static_cast<const std::byte*>(data), sample_count(shape) * sample_bytes(type)});
  file.commit();
}

}  // namespace undula::io
