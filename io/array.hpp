// Arrays in files. The extension gives the format: .npy, .rsf, .sgy, .segy or .su, and raw for any other.
#pragma once

#include <optional>
#include <vector>

#include "core/geometry.hpp"
#include "io/encoding.hpp"
#include "io/file.hpp"
#include "io/survey.hpp"

namespace undula::io {

enum class Format : uint8_t { raw, npy, rsf, segy, su };
Format format_of(const std::string& path);
inline bool holds_traces(Format format) { return format == Format::segy || format == Format::su; }
// Of a name that ends in .f32 or .f64.
std::optional<SampleType> type_in_name(const std::string& path);

// How to read SEG-Y and Seismic Unix.
struct TraceOptions {
  std::optional<uint64_t> format_code = {};  // of the samples, whatever the header says
  std::optional<GridRequest> grid = {};      // if so, the traces are placed by their line numbers
  bool suggests_grid = false;                // whether a note should say when a grid would help
  bool keeps_bits = false;  // whether the metadata must restore the very bits of exact samples
};

// What a raw file cannot say about itself. Other files must agree with what is given.
struct Expected {
  std::optional<Shape> shape;
  std::optional<SampleType> type;  // of a raw file: f64 if it ends in .f64, and otherwise f32
  bool takes_complex = false;      // whether the caller knows of io/complex.hpp
  TraceOptions traces = {};
};

// Packed native samples, last axis fastest, whatever the order and encoding of the file.
struct Array {
  Shape shape;
  SampleType type = SampleType::f32;
  const void* data = nullptr;
  Mapping storage;                  // owns `data`
  Encoding encoding;                // of the samples in the file
  std::vector<std::byte> metadata;  // for a stream to carry: the file's headers, or that it is complex
  std::vector<std::string> files;   // all that were read
  // Of a survey on a grid: whether each row lacks a trace, and is read as NaN. Empty if none does.
  std::vector<bool> holes;
  std::vector<double> markers;  // of missing samples, as far as they are known
  Notes notes;
};

Array read_array(const std::string& path, const Expected& expected = {}, const Report& report = {});

// The part of an array that goes to a file.
struct Contents {
  Shape shape;  // of the whole array
  Window window;
  SampleType type;
  Bytes metadata;                    // as in Array, or anything else, which is ignored
  std::vector<double> markers = {};  // of missing samples; no other sample is rounded to one
};

// Room for the window's samples, packed, which need not fit in memory. The file appears on `commit`.
class ArrayOutput {
 public:
  ArrayOutput(const std::string& path, const Contents& contents);

  void* samples() const { return storage_.writable() + start_; }
  const Mapping& storage() const { return storage_; }
  void commit(const Report& report = {});

 private:
  OutputFile file_;
  Format format_;
  Contents contents_;
  bool in_place_ = false;  // whether `storage_` is the file itself
  Mapping storage_;
  size_t start_ = 0;
};

void write_array(const std::string& path, const Shape& shape, SampleType type, const void* data);

}  // namespace undula::io
