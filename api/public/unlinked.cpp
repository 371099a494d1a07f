// Linked after the GPU backend, so that host programs link while that does not define its plan.
#include "core/failure.hpp"
#include "gpu/codec.hpp"

namespace undula::gpu {
[[noreturn]] static void refuse() { throw Failure(Fault::device, "this build has no GPU backend"); }
struct Plan::State {};
Plan::Plan(const Request&) { refuse(); }
Plan::~Plan() = default;
void Plan::encode(const EncodeCall&) { refuse(); }
void Plan::decode(const DecodeCall&) { refuse(); }
void Plan::measure_rms(const Field&, double*, void*) { refuse(); }
uint64_t Plan::wait() { refuse(); }
Outcome* Plan::outcome() const { refuse(); }
std::vector<StageTime> Plan::time_encode(const EncodeCall&) { refuse(); }
std::vector<StageTime> Plan::time_decode(const DecodeCall&) { refuse(); }
std::span<const Stage> Plan::encode_stages() const { refuse(); }
std::span<const Stage> Plan::decode_stages() const { refuse(); }
size_t Plan::scratch_bytes() const { refuse(); }
const Tuning& Plan::tuning() const { refuse(); }
void check(const Outcome&) { refuse(); }
}  // namespace undula::gpu
