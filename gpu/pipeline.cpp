#include "gpu/pipeline.hpp"

#include <cstring>

#include "core/codecs.hpp"
#include "core/header.hpp"
#include "gpu/tuning.hpp"

namespace undula::gpu {
namespace {

// The most bytes that the spectra of decoded levels take, in a plan that must have room for them.
size_t room_for_spectra(const Request& request, const Grid& grid, const Machine& machine) {
  if (request.settings.lapping == Lapping::never) return 0;
  const auto bytes = [&](lapped::Reach reach) {
    return spectra_bytes(splitting_for(grid, reach, machine.tuning.batch_blocks));
  };
  return max(bytes(lapped::Reach::folded_slices), bytes(LappedEncoder::reach_for(request.settings)));
}

}  // namespace

void require_aligned(const void* pointer, size_t bytes, const char* what) {
  if (reinterpret_cast<uintptr_t>(pointer) % bytes == 0) return;
  throw Failure(Fault::argument, std::string("on the GPU, ") + what + " must be aligned to " +
                                     std::to_string(bytes) + " bytes");
}

Machine machine_for(const Request& request) {
  require_device();
  const DeviceInfo device = device_info();
  return {.config = config_for(device),
          .tuning = resolve_tuning(request, make_grid(request.shape, request.blocking), device),
          .compute_units = uint32_t(device.compute_units)};
}

HeaderWords header_words_for(const Request& request) {
  Coding coding = coding_at(request.settings, request.type, 1);
  coding.lapped = false;
  Header header = header_for(request.shape, make_grid(request.shape, request.blocking), request.type, coding);
  header.blocks = 0;  // the index is not wanted
  std::vector<uint32_t> preamble;
  write_preamble(header, preamble);
  HeaderWords known = {.words = {}, .axes = request.shape.axes};
  std::memcpy(known.words, preamble.data(), 4 * metadata_start(known.axes));
  known.words[checksum_word] = 0;
  return known;
}

Pipeline::Pipeline(const Request& request)
    : request_(request),
      grid_(make_grid(request.shape, request.blocking)),
      machine_(machine_for(request)),
      scratch_(request.type, grid_, machine_.tuning.batch_blocks, room_for_spectra(request, grid_, machine_)),
      kernels_(make_kernels(request, machine_, scratch_)),
      header_(header_words_for(request)) {
  if (row_of(request.settings.codec).family != Family::ans) return;
  if (spectra_bytes(splitting_for(grid_, lapped::Reach::folded_slices, tuning().batch_blocks)) <=
      scratch_.body_bytes)
    lapped_decoder_.emplace(grid_, machine_, scratch_, ans_kernels());
  if (request.encodes && request.settings.lapping != Lapping::never && grid_.blocks > 0)
    lapped_encoder_.emplace(request, machine_, scratch_, ans_kernels());
}

size_t Pipeline::scratch_bytes() const {
  return scratch_.memory.size() + kernels_->scratch_bytes() +
         (lapped_encoder_ ? lapped_encoder_->scratch_bytes() : 0);
}

// An array without blocks still has one batch, for its header.
void Pipeline::for_each_batch(uint32_t blocks, const std::function<void(lapped::Span)>& each) const {
  if (blocks == 0) each({0, 0});
  gpu::for_each_batch({0, blocks}, tuning().batch_blocks, each);
}

void Pipeline::begin_call(const Launcher& launcher, const Field& field) {
  if (launcher.mode() == Launcher::Mode::list) return;
  if (field.type != request_.type || field.grid.blocks != grid_.blocks ||
      field.grid.blocking() != grid_.blocking()) {
    throw Failure(Fault::argument, "the array is not of the plan's shape and sample type");
  }
  require_aligned(field.data, sample_bytes(field.type), "samples");
  // The last call may still be packing on another queue. A graph cannot wait for work outside itself, so a
  // captured call leaves that wait to the next call that is not captured.
  if (!tail_pending_ || capturing(launcher.queue())) return;
  joined_.make_wait(launcher.queue());
  tail_pending_ = false;
}

void Pipeline::measure_rms(const Launcher& launcher, const Field& field, double* rms) {
  begin_call(launcher, field);
  measure_energies(launcher, field, scratch_.energies);
  write_rms(launcher, scratch_.energies, grid_.blocks, rms);
}

}  // namespace undula::gpu
