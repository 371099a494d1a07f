#include "gpu/lapped/codec.hpp"

#include "core/lapped/choices.hpp"
#include "gpu/arena.hpp"

namespace undula::gpu {
namespace {

using lapped::Region, lapped::Span, lapped::Spectra;

Spectra spectra_at(void* memory, const lapped::Splitting& splitting) {
  auto* const values = static_cast<float*>(memory);
  return {values, reinterpret_cast<lapped::PatchMask*>(values + splitting.spectra() * block_lines),
          {},     {},
          {},     0};
}

void write_slices(const Launcher& launcher, const Machine& machine, const LappedPass& pass,
                  const SliceOutput& output, const std::optional<Correlation>& correlation = {}) {
  if (output.window.grid.rank == 1) return inverse_lines(launcher, pass, output);
  inverse_slices(launcher, machine, pass, output, correlation);
}

std::optional<Correlation> part_of(std::optional<Correlation> correlation, const Region& region) {
  if (correlation) correlation->other = lapped::window_in(correlation->other, region);
  return correlation;
}

// Calls each(blocks) for batches that hold all blocks that reach into a region.
void for_each_batch_around(const Grid& grid, const Region& region, const Machine& machine,
                           const std::function<void(Span)>& each) {
  for (const Span blocks : lapped::blocks_touching(grid, lapped::with_neighbours(grid, region)))
    for_each_batch(blocks, machine.tuning.batch_blocks, each);
}

}  // namespace

lapped::Splitting splitting_for(const Grid& grid, lapped::Reach reach, uint32_t batch_blocks) {
  constexpr uint64_t spectra_per_block = side + side / 4;
  return {grid, reach, spectra_per_block * batch_blocks, batch_blocks};
}

size_t spectra_bytes(const lapped::Splitting& splitting) {
  return splitting.spectra() * (block_lines * sizeof(float) + sizeof(lapped::PatchMask));
}

void for_each_batch(Span blocks, uint32_t batch_blocks, const std::function<void(Span)>& each) {
  for (uint32_t first = blocks.first; first < blocks.end; first += batch_blocks)
    each({first, min(first + batch_blocks, blocks.end)});
}

// ---- Encoder

lapped::Reach LappedEncoder::reach_for(const Settings& settings) {
  return lapped::may_compare_samples(settings) ? lapped::Reach::neighbours : lapped::Reach::folded_slices;
}

LappedEncoder::LappedEncoder(const Request& request, const Machine& machine, const Scratch& scratch,
                             const AnsKernels& ans)
    : grid_(make_grid(request.shape, request.blocking)), machine_(machine), scratch_(scratch), ans_(ans) {
  const lapped::Splitting splitting =
      splitting_for(grid_, reach_for(request.settings), machine.tuning.batch_blocks);
  regions_ = splitting.regions(lapped::whole_region(grid_));
  std::byte* spectra = nullptr;
  memory_ = Arena::allocate([&](Arena& arena) {
    arena.place(spectra, spectra_bytes(splitting));
    arena.place(decoded_values_, lapped::may_compare_samples(request.settings) ? splitting.samples() : 0);
  });
  spectra_ = spectra_at(spectra, splitting);
  decoded_ = spectra_at(scratch.bodies, splitting);
}

LappedPass LappedEncoder::pass_over(const Source& source, const Spectra& spectra) const {
  return {source.gate(), spectra, &ans_.matrices()->dct};
}

// The passes over an array of one region share its spectra.
void LappedEncoder::transform_slices(const Launcher& launcher, const Source& source, const Region& region) {
  if (transformed_ == region) return;
  transformed_ = region;
  spectra_ = spectra_.for_encoding(grid_, region);
  uint32_t* const flags = &scratch_.control->lapped_flags;
  if (grid_.rank == 1) return forward_lines(launcher, pass_over(source, spectra_), source.field, flags);
  forward_slices(launcher, machine_, pass_over(source, spectra_), source.field, flags);
}

// Returns the working values that the region decodes to.
Field LappedEncoder::decode_own_levels(const Launcher& launcher, Source source, const Region& region) const {
  const LappedPass decoding = pass_over(source, decoded_.for_decoding(grid_, region));
  source.sample = BlockSample::of(grid_.blocks, 1);
  for_each_batch_around(grid_, region, machine_, [&](Span blocks) {
    source.first = blocks.first;
    source.count = blocks.size();
    forward_blocks(launcher, pass_over(source, spectra_), source, BlockResult::levels_to_decode,
                   ans_.groups());
    inverse_blocks(launcher, machine_, decoding, source.field, blocks, ans_.groups(), nullptr);
  });
  const Field values = lapped::packed_window(grid_, SampleType::f32, region, decoded_values_);
  write_slices(launcher, machine_, decoding,
               {.window = values, .items = region.items, .working_values = true});
  return values;
}

void LappedEncoder::code_batch(const Launcher& launcher, const Source& source, const Field& decoded) const {
  const bool compares = lapped::compares_samples(source.coding, source.field.type, source.measure);
  const auto quantize = [&](BlockResult result) {
    forward_blocks(launcher, pass_over(source, spectra_), source, result, ans_.groups());
  };
  if (source.measure == Measure::cost) return quantize(BlockResult::cost);
  if (source.measure == Measure::error && !compares) return quantize(BlockResult::levels_and_error);
  // An array of one batch still has the levels that were decoded.
  const bool has_levels = compares && is_one_batch() && !source.wants_energy;
  if (source.writes_bodies() && !has_levels)
    quantize(source.wants_energy ? BlockResult::levels_and_energy : BlockResult::levels);
  compare_samples(launcher, machine_, source, decoded, ans_.groups(), scratch_.bodies);
  if (source.writes_bodies())
    entropy_encode(launcher, machine_, source, scratch_.batch_of(source), ans_.groups(), ans_.tables());
}

void LappedEncoder::run_pass(const Launcher& launcher, Source source,
                             const std::function<void(const Source&)>& done) {
  const bool compares = lapped::compares_samples(source.coding, source.field.type, source.measure);
  for (const Region& own : regions_) {
    const Span blocks = lapped::blocks_starting_in(grid_, own);
    if (blocks.size() == 0) continue;
    const Region region = lapped::completing_its_blocks(grid_, own);
    transform_slices(
        launcher, source,
        compares ? lapped::with_whole_blocks(grid_, lapped::with_neighbours(grid_, region)) : region);
    const Field decoded = compares ? decode_own_levels(launcher, source, region) : Field{};
    const Span sampled = {source.sample.first_from(blocks.first), source.sample.first_from(blocks.end)};
    for_each_batch(sampled, machine_.tuning.batch_blocks, [&](Span batch) {
      source.first = batch.first;
      source.count = batch.size();
      code_batch(launcher, source, decoded);
      done(source);
    });
  }
}

// ---- Decoder

LappedDecoder::LappedDecoder(const Grid& grid, const Machine& machine, const Scratch& scratch,
                             const AnsKernels& ans)
    : grid_(grid),
      machine_(machine),
      scratch_(scratch),
      ans_(ans),
      splitting_(splitting_for(grid, lapped::Reach::folded_slices, machine.tuning.batch_blocks)) {}

LappedPass LappedDecoder::pass_over(const Region& region) const {
  return {Gate::of_decoder(scratch_.control, true),
          spectra_at(scratch_.bodies, splitting_).for_decoding(grid_, region), &ans_.matrices()->dct};
}

void LappedDecoder::reconstruct(const Launcher& launcher, const Target& target,
                                const std::optional<Correlation>& correlation) const {
  const Region wanted = lapped::region_of(target.window);
  if (wanted.empty()) return;
  const LappedPass pass = pass_over(lapped::whole_region(grid_));
  inverse_blocks(launcher, machine_, pass, target.window, {0, grid_.blocks}, ans_.groups(),
                 target.batch.bodies);
  write_slices(launcher, machine_, pass, {.window = target.window, .items = wanted.items}, correlation);
}

void LappedDecoder::decode(const Launcher& launcher, const Field& window,
                           const std::optional<Correlation>& correlation, const ReadIndex& read_index) const {
  for (const Region& region : splitting_.regions(lapped::region_of(window))) {
    const Field part = lapped::window_in(window, region);
    const LappedPass pass = pass_over(region);
    for_each_batch_around(grid_, region, machine_, [&](Span blocks) {
      const Target target = read_index(part, blocks);
      entropy_decode(launcher, machine_, target, ans::Grouping::of(ans::lapped_kind, grid_.rank),
                     ans_.groups(), ans_.tables());
      inverse_blocks(launcher, machine_, pass, window, blocks, ans_.groups(), target.batch.bodies);
    });
    write_slices(launcher, machine_, pass, {.window = part, .items = region.items},
                 part_of(correlation, region));
    if (correlation) continue;
    for (const Span run : lapped::blocks_touching(grid_, region)) {
      for_each_batch(run, machine_.tuning.batch_blocks,
                     [&](Span blocks) { apply_outliers(launcher, machine_, read_index(part, blocks)); });
    }
  }
}

}  // namespace undula::gpu
