#include <cstring>
#include <string>

#include "core/failure.hpp"
#include "cpu_pipeline/pipeline.hpp"
#include "cpu_pipeline/uncoded_blocks.hpp"

namespace undula::cpu {
namespace {

// Neighbouring empty blocks are filled together, in rows of up to 1 KB.
constexpr uint32_t max_filled_together = 8;

// Most blocks of a large stream are far from a small window, which the corners of their slices show at once.
bool touches(const Field& window, uint32_t block) {
  const Place place = place_of(window.grid, block);
  const Triple low = slice_of(window.grid, place, 0).origin;
  const Triple high = slice_of(window.grid, place, side - 1).origin;
  if (window.grid.rank == 2) return low.y < window.end.y && block_in_window(window, block);
  const int64_t width = window.grid.rank == 1 ? block_lines : side;
  return low.z < window.end.z && high.z >= window.begin.z && low.x < window.end.x &&
         high.x + width > window.begin.x && low.y < window.end.y && low.y + side > window.begin.y &&
         block_in_window(window, block);
}

void verify(const std::byte* record, uint32_t words, uint32_t block) {
  if (passes_checksum(record, words, block)) return;
  damaged("block " + std::to_string(block) + " fails its checksum");
}

// A stream may lie at any address, but kernels read words.
std::span<const uint32_t> aligned(const std::byte* body, uint32_t words, Worker& worker) {
  if (reinterpret_cast<uintptr_t>(body) % 4 == 0) return {reinterpret_cast<const uint32_t*>(body), words};
  std::memcpy(worker.records, body, 4 * size_t(words));
  return {worker.records, words};
}

}  // namespace

void Pipeline::decode_record(const Header& header, const Field& window, const Record& record,
                             Worker& worker) const {
  if (record.words == 0) return fill_zeros(window, record.block, record.blocks);
  verify(record.source, record.words, record.block);
  if (header.entry(record.block) == raw_entry) return scatter_raw(window, record.block, record.source + 4);
  void* const workspace = worker.workspace;
  kernels_for(header.codec)
      .call(&BlockKernels::decode, window, header.codec, header.quantization, record.block,
            aligned(record.source + 4, record.words - 1, worker), workspace);
}

// Walks the index from `block`, whose record is at `source`, and lists a batch of the window's blocks.
uint32_t Pipeline::gather_batch(const Header& header, const Field& window, uint32_t& block,
                                const std::byte*& source) {
  uint32_t count = 0;
  for (uint32_t listed = 0; block < header.blocks && listed < batch_blocks; ++block) {
    const uint32_t words = record_words(window.grid, header.type, block, header.entry(block));
    const Record record = {source, 0, block, 1, words, 0};
    source += 4 * size_t(words);
    if (!touches(window, block)) continue;
    ++listed;
    Record* const last = count > 0 ? &records_[count - 1] : nullptr;
    if (words == 0 && last != nullptr && last->words == 0 && last->block + last->blocks == block &&
        last->blocks < max_filled_together && continues_rows(window.grid, block)) {
      ++last->blocks;
    } else {
      records_[count++] = record;
    }
  }
  return count;
}

// Decodes the part of the window that lies in one region of a lapped stream.
void Pipeline::decode_region(const Header& header, const Field& window, const lapped::Region& region,
                             const Correlation* correlation, const LappedStages::Pause& pause) {
  // Calls visit(block, worker) for the blocks of a region that have a record and touch a window.
  const auto for_each_record = [&](const lapped::Region& within, const Field& touched, const auto& visit) {
    for (const lapped::Span blocks : lapped::blocks_touching(window.grid, within)) {
      pool_.for_each(blocks.size(), max_blocks_in_a_row, [&](Worker& worker, uint32_t i) {
        const uint32_t block = blocks.first + i;
        if (header.entry(block) != empty_entry && touches(touched, block)) visit(block, worker);
      });
    }
  };
  const auto body_of = [&](uint32_t block, Worker& worker) {
    return aligned(record_of_[block] + 4, header.entry(block), worker);
  };

  const Field part = lapped::window_in(window, region);
  const lapped::Spectra spectra = lapped_.cleared_spectra(window.grid, region);
  std::atomic<bool> has_lists = false;
  for_each_record(lapped::with_neighbours(window.grid, region), lapped::with_overlap(part),
                  [&](uint32_t block, Worker& worker) {
                    verify(record_of_[block], 1 + header.entry(block), block);
                    const auto body = body_of(block, worker);
                    lapped_.kernels().decode(window, header.quantization, block, body, spectra,
                                             worker.workspace);
                    if (ans::header_of(body[0]).lists != 0) has_lists = true;
                  });
  lapped_.inverse_slices(window, header.quantization.step, region, spectra, pause, correlation);
  if (!has_lists) return;
  for_each_record(region, part, [&](uint32_t block, Worker& worker) {
    lapped_.kernels().apply_outliers(part, header.quantization.bound, block, body_of(block, worker),
                                     worker.workspace);
  });
}

void Pipeline::decode_lapped(const Header& header, Bytes stream, const Field& window,
                             const Correlation* correlation, const Progress& progress) {
  record_of_.resize(header.blocks);
  const std::byte* source = stream.data() + header.records_offset();
  for (uint32_t block = 0; block < header.blocks; ++block) {
    record_of_[block] = source;
    source += 4 * size_t(record_words(window.grid, header.type, block, header.entry(block)));
  }
  const auto report = [&](uint32_t done) {
    if (progress) progress(Pass::decode, done, header.blocks);
  };
  for (const lapped::Region& region : lapped_.start_decoding(window))
    decode_region(header, window, region, correlation,
                  [&] { report(lapped::blocks_starting_in(window.grid, region).first); });
  report(header.blocks);
}

void Pipeline::decode(const Header& header, Bytes stream, const Field& window, const Progress& progress) {
  pool_.size_for(header.blocks);
  if (header.lapped) return decode_lapped(header, stream, window, nullptr, progress);
  const std::byte* source = stream.data() + header.records_offset();
  for (uint32_t block = 0; block < header.blocks;) {
    const uint32_t count = gather_batch(header, window, block, source);
    pool_.for_each(count, max_blocks_in_a_row,
                   [&](Worker& worker, uint32_t i) { decode_record(header, window, records_[i], worker); });
    if (progress) progress(Pass::decode, block, header.blocks);
  }
}

void Pipeline::correlate(const Header& header, Bytes stream, const Field& image,
                         const Correlation& correlation) {
  pool_.size_for(header.blocks);
  decode_lapped(header, stream, image, &correlation, {});
}

}  // namespace undula::cpu
