// Checksums of a batch's records, beside a published coder. Twin: cpu_pipeline/decode.cpp.
//
// Reads    the records of the blocks in the window
// Writes   a fault, if a checksum fails
// Threads  one wave per record
// LDS      none
#include "gpu/checksum.hpp"

namespace undula::gpu {
namespace {

struct VerifyRecords {
  static constexpr int threads = 128;
  using Shared = NoShared;

  Target target;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    const uint32_t local = workgroup_index() * (threads / wave_width()) + wave_index();
    if (local < target.batch.count) verify_record(target, local);
  }
};

}  // namespace

void verify_records(const Launcher& launcher, const Machine& machine, const Target& target) {
  run(launcher, "checksum", "", VerifyRecords{target},
      divide_up(target.batch.count, VerifyRecords::threads / uint32_t(machine.config.wave_width)));
}

}  // namespace undula::gpu
