// The loop over blocks, for every CPU backend:
//
//   encode: statistics -> code blocks -> scan sizes -> pack stream
//   decode: walk the index -> verify and decode the window's blocks
//
// Both go in rounds of at most 1,024 blocks, so working memory does not depend on the array.
#pragma once

#include <vector>

#include "core/block_kernels.hpp"
#include "core/header.hpp"
#include "core/progress.hpp"
#include "core/snr_search.hpp"
#include "reference_cpu/pipeline/team.hpp"

namespace undula::reference {

// The sink takes the stream if there is one. Otherwise the buffer does, as far as it fits.
struct Destination {
  std::span<std::byte> buffer = {};
  const Sink* sink = nullptr;
};

// Callers hold a DefaultFloatMode; the team's threads set their own.
class Pipeline {
 public:
  // The oracle's kernels take the blocks that `preferred` declines, and all of them if it is null.
  Pipeline(const BlockKernels* preferred, int threads);

  Energy measure_energy(const Field& field, const Progress& progress);
  // `rms` is the caller's, or negative.
  Coding choose_coding(const Field& field, const Settings& settings, double rms, const Progress& progress);
  // Gives the stream's length, also if it did not fit.
  uint64_t encode(const Shape& shape, const Field& field, const Coding& coding, Bytes metadata,
                  const Destination& destination, const Progress& progress);
  // `header` comes from read_head(stream).
  void decode(const Header& header, Bytes stream, const Field& window, const Progress& progress);

 private:
  static constexpr uint32_t round_blocks = 1024;

  // A block of this round: where its record is, and where that goes.
  struct Record {
    const std::byte* source;
    uint64_t offset;
    uint32_t block;
    uint32_t blocks;  // more than 1 for neighbours that are all empty
    uint32_t words, payload_bytes;
  };

  // Tries a member of the preferred table, then the oracle's.
  template <class Member, class... Arguments>
  auto call(Member member, const Arguments&... arguments) const {
    if (preferred_ != nullptr && preferred_->*member != nullptr) {
      if (auto result = (preferred_->*member)(arguments...)) return result;
    }
    return (oracle_->*member)(arguments...);
  }

  double measure_error(const Field& field, const SnrSearch& search, const Progress& progress);
  void encode_block(const Field& field, const Coding& coding, uint32_t block, Worker& worker, Record& record);
  uint32_t encode_round(const Field& field, const Coding& coding, uint32_t first);
  void pack_round(uint32_t count, uint64_t begin, uint64_t end, const Destination& destination);
  void decode_record(const Header& header, const Field& window, const Record& record, Worker& worker) const;
  uint32_t gather_round(const Header& header, const Field& window, uint32_t& block, const std::byte*& source);

  const BlockKernels* preferred_;
  const BlockKernels* oracle_;
  Team team_;
  std::vector<Record> records_;
  std::vector<uint16_t> index_;
  std::vector<uint32_t> head_;
  std::vector<std::byte> packed_;  // a round's records, on their way to a sink
};

}  // namespace undula::reference
