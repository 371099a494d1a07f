// Streams in files, and passes over arrays that keep little of them resident.
#pragma once

#include "api/plan.hpp"
#include "cli/meter.hpp"
#include "experiments/metrics/errors.hpp"
#include "io/array.hpp"

namespace undula::cli {

bool names_a_stream(const std::string& path);
// Whether the file exists and is a stream, whatever its name. A damaged one counts.
bool holds_a_stream(const std::string& path);

// Refuses a name that promises what the program does not write, such as HDF5 or standard output.
void check_output_name(const std::string& path);

// A stream whose preamble has been verified. Errors name the file.
class StreamFile {
 public:
  enum Length : uint8_t { must_be_whole, may_be_cut };

  explicit StreamFile(const std::string& path, Length length = must_be_whole)
      : StreamFile(path, io::Mapping::of_file(path), length) {}
  StreamFile(std::string name, io::Mapping file, Length length = must_be_whole);

  const Header& header() const { return header_; }
  const io::Mapping& file() const { return file_; }
  io::Contents contents(const Window& window) const;
  // `samples` lies in `storage`.
  void decode(const api::Options& options, const Window& window, void* samples, const io::Mapping& storage,
              Meter& meter) const;
  // The holes of a survey hold NaN.
  io::Array decoded(const api::Options& options, Meter& meter) const;

 private:
  std::string name_;
  io::Mapping file_;
  Header header_;
};

// Refuses a stream, which would otherwise pass for a raw file. Prints what the reader noted.
io::Array read_input(const std::string& path, io::Expected expected, Meter& meter);

// The samples of `other` count as rounded to the encoding. The largest error of complex samples is a modulus.
// The holes of `original` do not count, nor do its markers where `other` has them too.
experiments::Errors errors_between(const io::Array& original, const io::Array& other, Meter& meter,
                                   io::Encoding encoding = {});

}  // namespace undula::cli
