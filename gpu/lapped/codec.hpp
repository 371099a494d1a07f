// The order of the stages of the lapped transform on the GPU, region by region.
// Twins: cpu_pipeline/lapped.cpp and reference_cpu/lapped/codec.cpp.
//
//   encode: slices -> [blocks -> inverse blocks -> inverse slices] -> blocks -> outliers -> entropy coder
//   decode: entropy coder -> inverse blocks -> inverse slices -> outliers
//
// The stages in brackets run only in an encoder that compares samples. The quantizer's scratch and the
// entropy coder are those of the other `ans` blocks.
#pragma once

#include <functional>
#include <optional>

#include "gpu/ans/codec.hpp"
#include "gpu/lapped/stages.hpp"

namespace undula::gpu {

// Returns how a plan's array is cut into regions. A region should hold a whole batch of blocks. So it gets
// room for the 32 spectra of each block, and for a quarter more, which are the slices that they are folded
// with.
lapped::Splitting splitting_for(const Grid& grid, lapped::Reach reach, uint32_t batch_blocks);

// The bytes of a region's spectra and masks. A decoder keeps them in the place of the staged bodies.
size_t spectra_bytes(const lapped::Splitting& splitting);

// Calls each(blocks) for the pieces of a run of blocks, none of which is longer than a batch.
void for_each_batch(lapped::Span blocks, uint32_t batch_blocks,
                    const std::function<void(lapped::Span)>& each);

class LappedEncoder {
 public:
  // All but the request must outlive it.
  LappedEncoder(const Request& request, const Machine& machine, const Scratch& scratch,
                const AnsKernels& ans);

  static lapped::Reach reach_for(const Settings& settings);

  // The samples may have changed, so the spectra of the last region are of no further use.
  void forget() { transformed_.reset(); }
  // Enqueues one pass over the blocks of the source's sample. After the kernels of each batch, it calls
  // done(batch).
  void run_pass(const Launcher& launcher, Source source, const std::function<void(const Source&)>& done);

  bool is_one_batch() const { return regions_.size() == 1 && grid_.blocks <= machine_.tuning.batch_blocks; }
  size_t scratch_bytes() const { return memory_.size(); }

 private:
  LappedPass pass_over(const Source& source, const lapped::Spectra& spectra) const;
  void transform_slices(const Launcher& launcher, const Source& source, const lapped::Region& region);
  Field decode_own_levels(const Launcher& launcher, Source source, const lapped::Region& region) const;
  void code_batch(const Launcher& launcher, const Source& source, const Field& decoded) const;

  Grid grid_;
  const Machine& machine_;
  const Scratch& scratch_;
  const AnsKernels& ans_;
  std::vector<lapped::Region> regions_;
  lapped::Spectra spectra_ = {};  // of the samples
  lapped::Spectra decoded_;       // of what the levels decode to
  float* decoded_values_ = nullptr;
  std::optional<lapped::Region> transformed_;  // what `spectra_` holds, once the kernels so far have run
  Buffer memory_;
};

class LappedDecoder {
 public:
  // Enqueues the kernel that lists a run of blocks, for the part of the window that is given.
  using ReadIndex = std::function<Target(const Field& window, lapped::Span blocks)>;

  // All must outlive it.
  LappedDecoder(const Grid& grid, const Machine& machine, const Scratch& scratch, const AnsKernels& ans);

  bool is_one_batch() const { return splitting_.is_single() && grid_.blocks <= machine_.tuning.batch_blocks; }
  // For an array that is one batch: takes the levels that the entropy decoder has left to the samples.
  void reconstruct(const Launcher& launcher, const Target& target,
                   const std::optional<Correlation>& correlation) const;
  // For any array, after a walk through its index: decodes the window.
  void decode(const Launcher& launcher, const Field& window, const std::optional<Correlation>& correlation,
              const ReadIndex& read_index) const;

 private:
  LappedPass pass_over(const lapped::Region& region) const;

  const Grid& grid_;
  const Machine& machine_;
  const Scratch& scratch_;
  const AnsKernels& ans_;
  lapped::Splitting splitting_;
};

}  // namespace undula::gpu
