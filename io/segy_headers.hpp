// All of a SEG-Y or Seismic Unix file but the values of its samples, as the metadata of a stream.
// docs/files.md defines the two records: `SEGY`, which release 1 reads too, and `SGY2` for all that it cannot
// hold.
#pragma once

#include "io/frames.hpp"
#include "io/survey.hpp"

namespace undula::io {

bool has_segy_headers(Bytes metadata);

// Takes the traces in the order of the file.
class SegyPacker {
 public:
  // With `keeps_bits`, the record also holds what restores IBM floats that are not normalized.
  SegyPacker(Bytes file, const SegyLayout& layout, bool keeps_bits);

  void add(Bytes headers, const std::byte* samples);
  // The earlier record, if it can hold the file.
  std::vector<std::byte> finish(const std::optional<SurveyGrid>& grid);

 private:
  void add_marks(const std::byte* samples);
  void pack_headers();
  void pack_marks();
  bool fits_first_record() const;

  Bytes file_;
  SegyLayout layout_;
  bool keeps_marks_, has_marks_ = false;
  std::vector<std::byte> headers_, marks_;  // those that wait for their frame to fill
  std::vector<std::byte> header_frames_, mark_frames_;
};

// Reads either record, and trusts nothing.
class SegyHeaders {
 public:
  // `shape` is that of the stream.
  SegyHeaders(const Shape& shape, Bytes metadata);

  const TraceFormat& format() const { return format_; }
  uint64_t traces() const { return traces_; }
  bool is_seismic_unix() const { return lead_.empty(); }
  Bytes lead() const { return lead_; }  // all that precedes the first trace
  Bytes tail() const { return tail_; }  // all that follows the last
  const std::optional<SurveyGrid>& grid() const { return grid_; }

  struct Trace {
    Bytes headers;  // valid until the next call
    uint64_t row;   // of the array, counted over all axes but the last
  };
  // These give the traces in the order of the file.
  Trace next_trace();
  // Empty if the record has no marks, and otherwise the `ibm_mark` of each sample of the next trace.
  Bytes next_marks();

 private:
  void read_second_record(const Shape& shape, Bytes record);

  TraceFormat format_;
  uint64_t samples_ = 0, traces_ = 0;
  std::vector<std::byte> lead_, tail_;
  std::optional<SurveyGrid> grid_;

  FrameReader header_frames_{{}};
  std::vector<std::byte> headers_;  // the current frame
  uint64_t next_trace_ = 0;

  std::optional<FrameReader> mark_frames_;
  std::vector<std::byte> marks_;  // the current frame
  uint64_t next_marked_trace_ = 0;
};

}  // namespace undula::io
