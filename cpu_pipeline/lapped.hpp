// The loops of the lapped transform over one region, for every CPU backend. core/lapped/region.hpp explains
// the regions and the two stages.
#pragma once

#include <functional>
#include <optional>

#include "core/correlation.hpp"
#include "core/lapped/kernels.hpp"
#include "cpu_pipeline/thread_pool.hpp"

namespace undula::cpu {

// Memory that grows on demand. It is left uninitialized, so pages that nothing needs are never touched.
class Scratch {
 public:
  void* reserve(uint64_t bytes);

 private:
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };
  std::unique_ptr<CacheLine[]> lines_;
  uint64_t count_ = 0;
};

class LappedStages {
 public:
  // Runs between batches of slices, so that the caller can let go of the samples that are done with.
  using Pause = std::function<void()>;

  // A region holds about `region_blocks` blocks, or a default number if that is 0.
  LappedStages(ThreadPool& pool, const lapped::Kernels& kernels, uint32_t region_blocks)
      : pool_(pool), kernels_(kernels), region_blocks_(region_blocks != 0 ? region_blocks : 2560) {}

  const lapped::Kernels& kernels() const { return kernels_; }

  // ---- Encoding

  // The samples may have changed, so the spectra of the last region are of no further use.
  void forget() { transformed_.reset(); }
  // Returns the regions of an array, in the order of their blocks, and makes room for any of them.
  std::vector<lapped::Region> start_encoding(const Field& field, const Coding& coding);
  // Makes all that the kernels need for the blocks that start in the region. With `decodes`, that includes
  // the samples that they decode to. Returns false if the transform must be given up.
  bool prepare(const Field& field, const Coding& coding, lapped::Region region, bool decodes,
               const Pause& pause);
  lapped::EncoderSpectra spectra() const { return {spectra_, summaries_}; }
  lapped::Comparison comparison(const Field& field) const;

  // ---- Decoding

  // Returns the regions of a window, and makes room for any of them.
  std::vector<lapped::Region> start_decoding(const Field& window);
  // Returns the empty spectra that the region's blocks and their neighbours decode into.
  lapped::Spectra cleared_spectra(const Grid& grid, const lapped::Region& region) const;
  // Takes those to the samples that lie in both the region and the window. With a correlation, the window is
  // a whole image.
  void inverse_slices(const Field& window, double step, const lapped::Region& region,
                      const lapped::Spectra& spectra, const Pause& pause,
                      const Correlation* correlation = nullptr);

 private:
  // What the spectra were made from.
  struct Transformed {
    lapped::Region region;
    double transform_step;
    bool operator==(const Transformed&) const = default;
  };

  template <class Work>
  void for_each_task(const Grid& grid, lapped::Span items, lapped::Span slices, lapped::Span rows,
                     const Pause& pause, const Work& work);
  void forward_slices(const Field& field, const Coding& coding, const lapped::Region& region,
                      const Pause& pause);
  bool decode_own_levels(const Field& field, const Coding& coding, const lapped::Region& region);

  // correlation.cpp
  void correlate_slice(const Field& image, const Correlation& correlation, double step,
                       lapped::SliceTask task, const lapped::Spectra& spectra, Worker& worker) const;

  ThreadPool& pool_;
  const lapped::Kernels& kernels_;
  uint32_t region_blocks_;
  Scratch spectra_memory_, decoded_memory_, samples_memory_, summaries_memory_;
  lapped::Spectra spectra_ = {};  // of the samples
  lapped::Spectra decoded_ = {};  // of what the levels decode to
  lapped::BlockSummary* summaries_ = nullptr;
  void* decoded_samples_ = nullptr;
  Field decoded_field_ = {};
  std::optional<Transformed> transformed_;
  uint32_t flags_ = 0;  // the `SliceFlags` of that
};

}  // namespace undula::cpu
