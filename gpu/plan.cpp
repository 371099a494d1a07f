#include "gpu/plan.hpp"

#include "core/float_mode.hpp"
#include "core/short_buffer.hpp"
#include "gpu/pipeline.hpp"

namespace undula::gpu {

struct Plan::State {
  Pipeline pipeline;
  int device = current_device();
  std::vector<Stage> encode_stages, decode_stages;
  Queue last_queue = nullptr;
  const Outcome* last_outcome = nullptr;

  explicit State(const Request& request) : pipeline(request) {
    const Field field =
        make_field(request.shape, request.blocking, request.type, nullptr, nullptr, whole(request.shape));
    if (request.encodes) pipeline.encode(Launcher::listing(encode_stages), {.field = field});
    pipeline.decode(Launcher::listing(decode_stages), {.window = field});
    // A stage is charged with the scratch that it writes.
    const Scratch& scratch = pipeline.scratch();
    for (Stage& stage : encode_stages) {
      if (stage.name == "transform" || stage.name == "blocks") stage.scratch_bytes = scratch.level_bytes;
      if (stage.name == "coder") stage.scratch_bytes = scratch.body_bytes;
    }
    for (Stage& stage : decode_stages) stage.scratch_bytes = stage.name == "coder" ? scratch.level_bytes : 0;
  }

  void encode(const EncodeCall& call, const Launcher& launcher) {
    const DefaultFloatMode mode;
    last_queue = pipeline.encode(launcher, call);
    last_outcome = call.outcome;
  }

  void decode(const DecodeCall& call, const Launcher& launcher) {
    pipeline.decode(launcher, call);
    last_queue = call.queue;
    last_outcome = call.outcome;
  }
};

Plan::Plan(const Request& request) {
  const DefaultFloatMode mode;
  state_ = std::make_unique<State>(request);
}

Plan::~Plan() = default;

// The kernels would run on a GPU that cannot reach the scratch, and ROCm 6 ends the process for that.
void Plan::require_own_device() const {
  const int current = current_device();
  if (current == state_->device) return;
  throw Failure(Fault::argument, "the plan was made on GPU " + std::to_string(state_->device) + ", but GPU " +
                                     std::to_string(current) + " is the current one");
}

void Plan::encode(const EncodeCall& call) {
  require_own_device();
  state_->encode(call, Launcher::running(call.queue));
}

void Plan::decode(const DecodeCall& call) {
  require_own_device();
  state_->decode(call, Launcher::running(call.queue));
}

void Plan::measure_rms(const Field& field, double* rms, void* queue) {
  require_own_device();
  state_->pipeline.measure_rms(Launcher::running(queue), field, rms);
}

uint64_t Plan::wait() {
  Outcome result = {};
  copy(&result, state_->last_outcome != nullptr ? state_->last_outcome : outcome(), sizeof result,
       state_->last_queue);
  synchronize(state_->last_queue);
  check(result);
  return result.stream_bytes;
}

Outcome* Plan::outcome() const { return &state_->pipeline.scratch().control->outcome; }

std::vector<StageTime> Plan::time_encode(const EncodeCall& call) {
  Timeline timeline(call.queue);
  state_->encode(call, Launcher::timing(call.queue, timeline));
  return timeline.times();
}

std::vector<StageTime> Plan::time_decode(const DecodeCall& call) {
  Timeline timeline(call.queue);
  state_->decode(call, Launcher::timing(call.queue, timeline));
  return timeline.times();
}

std::span<const Stage> Plan::encode_stages() const { return state_->encode_stages; }
std::span<const Stage> Plan::decode_stages() const { return state_->decode_stages; }
bool Plan::decodes_lapped() const { return state_->pipeline.decodes_lapped(); }
size_t Plan::scratch_bytes() const { return state_->pipeline.scratch_bytes(); }
const Tuning& Plan::tuning() const { return state_->pipeline.tuning(); }

void check(const Outcome& outcome) {
  switch (outcome.fault) {
    case no_fault:
      return;
    case short_buffer:
      throw ShortBuffer(outcome.stream_bytes);
    case other_stream:
      throw Failure(Fault::corrupt,
                    "the stream is damaged, or not of the plan's shape, sample type and codec");
    case short_stream:
      throw Failure(Fault::corrupt, "the stream is truncated");
    case header_checksum:
      damaged("its header or index fails its checksum");
    case block_checksum:
      damaged("a block fails its checksum");
    case later_version:
      throw LaterFormat("its format version");
    case later_codec:
      throw LaterFormat("its codec");
    case later_block_kind:
      throw LaterFormat("the kind of one of its blocks");
    case not_a_stream:
      throw Failure(Fault::corrupt,
                    "not an Undula stream, or one that is damaged: the magic number is missing");
    default:
      damaged("a block is malformed");
  }
}

}  // namespace undula::gpu
