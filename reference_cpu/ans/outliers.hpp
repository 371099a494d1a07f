// Stage: outliers. These are the lists in which an `ans` block changes single samples after the inverse
// transform: corrections under a bound, the mask of missing samples, and verbatim samples. See "Outlier
// lists" in docs/format.md.
#pragma once

#include <array>
#include <vector>

#include "core/ans/format.hpp"
#include "reference_cpu/bits.hpp"
#include "reference_cpu/block_io.hpp"

namespace undula::reference {

struct Outlier {
  uint32_t position;  // 1024 z + 32 x + y
  uint64_t payload;
};

template <class Sample>
struct Outliers {
  std::array<std::vector<Outlier>, ans::list_count> lists = {};
  Sample missing_value = 0;  // what the samples under the mask become
};

// Lists what turns `decoded` into the samples that a decoder must return. A bound of 0 asks for no
// corrections.
template <class Sample>
Outliers<Sample> find_outliers(const BlockShape& shape, const Cube<Sample>& samples,
                               const Cube<Sample>& decoded, double bound);

template <class Sample>
void apply_outliers(const Outliers<Sample>& outliers, double bound, Cube<Sample>& decoded);

// Writes the lists that have an entry, and marks them in the header.
template <class Sample>
void write_outliers(const Outliers<Sample>& outliers, ans::BlockHeader& header, BitWriter& out);

template <class Sample>
Outliers<Sample> read_outliers(ans::BlockHeader header, BitReader& in);

}  // namespace undula::reference
