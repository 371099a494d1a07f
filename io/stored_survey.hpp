// What the metadata of a stream says of a survey: where its lines are, and where it has no traces.
#pragma once

#include "io/array.hpp"

namespace undula::io {

struct SurveyAxis {
  int axis;                      // of the array
  std::vector<int32_t> numbers;  // of the lines along it, all rising or all falling
};

struct SurveyLines {
  SurveyAxis inlines, crosslines;
  uint64_t traces;
};

// Empty unless the stream is a volume that was made from SEG-Y or Seismic Unix.
std::optional<SurveyLines> stored_lines(const Shape& shape, Bytes metadata);

// As in Array.
std::vector<bool> stored_holes(const Shape& shape, Bytes metadata);

// The options that read the stream's source file into the same array again.
TraceOptions stored_trace_options(const Shape& shape, Bytes metadata);

// The place of one of the array's rows among those of the window, if it is there.
std::optional<uint64_t> row_in_window(const Contents& contents, uint64_t row);

// Writes NaN to the holes that are in the window. `samples` holds the window, packed, and lies in `storage`.
void blank_holes(const std::vector<bool>& holes, const Contents& contents, void* samples,
                 const Mapping& storage);

}  // namespace undula::io
