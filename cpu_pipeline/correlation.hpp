// The imaging condition on the host, for a decoder and for the snapshot store.
#pragma once

#include "core/correlation.hpp"
#include "core/header.hpp"
#include "core/snapshots.hpp"

namespace undula::cpu {

// Part of one row in each of three arrays.
struct RowPiece {
  void* written;
  const void *second, *third;
  Rows::PerArray step;
  int64_t length;
};

// The arrays are the image, the snapshot and the other field.
void correlate_row(const RowPiece& row, SampleType type, double weight);

// Whether a decoder can correlate the stream as it goes: it is lapped, and no block has outlier lists.
bool is_fusable(const Header& header, Bytes stream);

}  // namespace undula::cpu
