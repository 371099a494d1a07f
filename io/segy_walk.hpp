// Tests a candidate layout by stepping through the file from trace to trace. The right one lands on a trace
// header at every step, and on the end of the file, a trailer or padding at the last.
#pragma once

#include "io/segy_layout.hpp"

namespace undula::io {

// A walk whose steps give no evidence either way has this score.
constexpr double neutral_score = 0.5;

struct Walk {
  SegyLayout layout;  // with `traces` and `end` filled in
  bool fits = false;  // whether only a trailer or padding is left after `layout.end`
  // The steps that joined two headers which are alike, and those that did not. Blank headers count as
  // neither.
  uint64_t good_steps = 0, bad_steps = 0;

  // The share of good steps, by Laplace's rule of succession. Of two walks without a bad step, the one with
  // more steps thus scores higher, as it should: the other has taken some headers for samples.
  double score() const { return double(good_steps + 1) / double(good_steps + bad_steps + 2); }
};

// What the binary header says of the end of the traces.
struct StatedEnd {
  uint64_t traces = 0;   // 0: not stated
  int64_t trailers = 0;  // texts of 3,200 bytes; -1: an unknown number
};

class Walker {
 public:
  Walker(const MappedBytes& file, StatedEnd stated);

  Walk walk(const SegyLayout& candidate) const;
  // Throws if the lengths that the traces give for themselves differ, and lead to the end of the file.
  void refuse_several_lengths(const SegyLayout& layout) const;

 private:
  uint64_t trace_end(const SegyLayout& layout, uint64_t at) const;
  bool opens_trailer(uint64_t at) const;
  bool ends_as_stated(const Walk& walk, uint64_t last_trace) const;
  bool follows_on(const SegyLayout& layout, uint64_t trace, uint64_t next) const;
  void judge_step(Walk& walk, uint64_t trace, uint64_t next) const;

  MappedBytes file_;
  StatedEnd stated_;
  uint64_t padding_from_;  // from here to the end, all bytes are one that files are padded with
  uint64_t text_from_;     // from here to the end, all bytes are text or zero
};

// Most fields of a real trace header are small or unused, whereas text and samples have few zero bytes.
bool could_be_trace_header(const std::byte* header);

}  // namespace undula::io
