// The C interface: it checks what C cannot, and turns exceptions into codes.
#include <cstdio>

#include "api/public/guard.hpp"
#include "api/public/structs.hpp"
#include "core/short_buffer.hpp"
#include "gpu/platform/runtime.hpp"

struct undula_plan : undula::api::Plan {  // NOLINT(readability-identifier-naming)
  using Plan::Plan;

  // Format version 1 has no components. So a GPU plan that codes them needs another for the streams of that
  // version, since an asynchronous call can neither look at its stream nor allocate.
  std::optional<Plan> without_components;
};

namespace undula::api {
namespace {

static_assert(sizeof(undula_outcome) == sizeof(gpu::Outcome) &&
              offsetof(undula_outcome, fault) == offsetof(gpu::Outcome, fault));
static_assert(int(Fault::argument) == UNDULA_ERROR_ARGUMENT && int(Fault::io) == UNDULA_ERROR_SYSTEM);

// An array, so that reporting a lack of memory takes none.
thread_local char last_error[512];

using api::guarded;

// Runs work(call) once the plan and the call are checked.
template <class Work>
undula_status guarded(const undula_plan* plan, const undula_call* given, const Work& work) noexcept {
  return guarded([&] {
    require(plan, "plan");
    work(call_from(given));
  });
}

// Stores the length that `encode` returns, or the one that it needed and lacked. `stream_bytes` may be null.
template <class Encode>
void report_length(size_t* stream_bytes, const Encode& encode) {
  size_t ignored = 0;
  size_t& bytes = stream_bytes != nullptr ? *stream_bytes : ignored;
  bytes = 0;
  try {
    bytes = encode();
  } catch (const ShortBuffer& failure) {
    bytes = failure.needed_bytes();
    throw;
  }
}

Bytes bytes_at(const void* stream, size_t bytes) {
  if (bytes > 0) require(stream, "stream");
  return {static_cast<const std::byte*>(stream), bytes};
}

Input input_from(const void* array, const undula_call& call) {
  if (call.window_begin != nullptr || call.window_end != nullptr) {
    throw Failure(Fault::argument,
                  "only decompression takes a window: to compress part of a grid, plan for the "
                  "part's shape and give the grid's strides");
  }
  return {
      .data = array, .strides = call.strides, .rms = call.rms > 0 ? call.rms : -1, .queue = call.gpu_stream};
}

void refuse_asynchronous_fields(const undula_call& call) {
  if (call.device_rms == nullptr && call.gpu_tail_stream == nullptr && call.outcome == nullptr) return;
  throw Failure(Fault::argument, "device_rms, gpu_tail_stream and outcome are for the asynchronous calls");
}

// A kernel that meets a host address or a misaligned one ruins the caller's whole GPU context.
template <class T>
T* on_device(T* pointer, size_t alignment, const char* name) {
  require(pointer, name);
  if (!gpu::is_device_pointer(pointer)) {
    throw Failure(Fault::argument,
                  "an asynchronous call needs the " + std::string(name) + " in device memory");
  }
  if (reinterpret_cast<uintptr_t>(pointer) % alignment == 0) return pointer;
  throw Failure(Fault::argument,
                "the " + std::string(name) + " must be aligned to " + std::to_string(alignment) + " bytes");
}

template <class T>
T* null_or_on_device(T* pointer, const char* name) {
  return pointer != nullptr ? on_device(pointer, alignof(T), name) : nullptr;
}

Plan decoder_without_components(const Plan& plan, Options options) {
  constexpr uint32_t small_batch = 256;  // it is seldom used, so it gets little scratch
  options.rank = 3;
  options.tuning.batch_blocks = small_batch;
  const Resolved resolved = resolve(plan.shape(), options);
  return {Header{.shape = plan.shape(),
                 .type = plan.type(),
                 .codec = resolved.settings.codec,
                 .rank = resolved.blocking.rank},
          options};
}

Field device_field(const Plan& plan, const void* array, const undula_call& call) {
  const Field field = plan.field(array, call.strides, window_from(call, plan.shape()));
  if (field.grid.blocks > 0 && field.end.x > field.begin.x)
    on_device(array, sample_bytes(field.type), "array");
  return field;
}

gpu::Outcome* outcome_from(const undula_call& call) {
  return reinterpret_cast<gpu::Outcome*>(null_or_on_device(call.outcome, "outcome"));
}

}  // namespace

undula_status fail(undula_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

}  // namespace undula::api

using namespace undula;       // NOLINT(google-build-using-namespace)
using namespace undula::api;  // NOLINT(google-build-using-namespace)

const char* undula_version() { return UNDULA_VERSION; }
const char* undula_error_message() { return last_error; }

undula_status undula_plan_create(undula_plan** plan, int axes, const uint64_t* shape, undula_type type,
                                 const undula_options* options) {
  return guarded([&] {
    require(static_cast<void*>(plan), "plan");
    *plan = nullptr;
    const Options known = options_from(options);
    auto created = std::make_unique<undula_plan>(shape_from(axes, shape), type_from(type), known);
    if (known.backend == Backend::gpu && created->grid().components)
      created->without_components = decoder_without_components(*created, known);
    *plan = created.release();
  });
}

undula_status undula_plan_create_decoder(undula_plan** plan, const undula_info* info,
                                         const undula_options* options) {
  return guarded([&] {
    require(static_cast<void*>(plan), "plan");
    *plan = nullptr;
    *plan = new undula_plan(header_from(info), decoder_options_from(options));
  });
}

void undula_plan_destroy(undula_plan* plan) { delete plan; }

size_t undula_max_stream_bytes(const undula_plan* plan) {
  size_t bytes = 0;
  guarded(plan, nullptr, [&](const undula_call&) { bytes = plan->max_stream_bytes(); });
  return bytes;
}

undula_status undula_inspect(const void* stream, size_t bytes, undula_info* info) {
  return guarded([&] { write_info(inspect(bytes_at(stream, bytes)), info); });
}

undula_status undula_inspect_device(const void* stream, size_t bytes, void* gpu_stream, undula_info* info) {
  return guarded([&] {
    std::vector<std::byte> preamble;
    write_info(inspect_on_device(bytes_at(stream, bytes).data(), bytes, gpu_stream, preamble), info);
  });
}

undula_status undula_compress(undula_plan* plan, const void* array, void* stream, size_t capacity,
                              size_t* stream_bytes, const undula_call* call) {
  return guarded(plan, call, [&](const undula_call& known) {
    require(stream_bytes, "stream's length");
    report_length(stream_bytes, [&] {
      require(stream, "stream");
      refuse_asynchronous_fields(known);
      return plan->encode(input_from(array, known), std::span(static_cast<std::byte*>(stream), capacity));
    });
  });
}

undula_status undula_decompress(undula_plan* plan, const void* stream, size_t bytes, void* array,
                                const undula_call* call) {
  return guarded(plan, call, [&](const undula_call& known) {
    refuse_asynchronous_fields(known);
    plan->decode(bytes_at(stream, bytes), {.data = array,
                                           .strides = known.strides,
                                           .window = window_from(known, plan->shape()),
                                           .queue = known.gpu_stream});
  });
}

undula_status undula_rms(undula_plan* plan, const void* array, double* rms, const undula_call* call) {
  return guarded(plan, call, [&](const undula_call& known) {
    require(rms, "RMS");
    *rms = plan->rms(input_from(array, known));
  });
}

undula_status undula_compress_async(undula_plan* plan, const void* array, void* stream, size_t capacity,
                                    const undula_call* call) {
  return guarded(plan, call, [&](const undula_call& known) {
    const Input input = input_from(array, known);
    plan->encoding_device().encode({.field = device_field(*plan, array, known),
                                    .stream = on_device(stream, 4, "stream"),
                                    .capacity = capacity,
                                    .rms = input.rms,
                                    .device_rms = null_or_on_device(known.device_rms, "RMS"),
                                    .outcome = outcome_from(known),
                                    .queue = known.gpu_stream,
                                    .tail_queue = known.gpu_tail_stream});
  });
}

undula_status undula_decompress_async(undula_plan* plan, const void* stream, size_t bytes, void* array,
                                      const undula_call* call) {
  return guarded(plan, call, [&](const undula_call& known) {
    gpu::DecodeCall decoding = {.window = device_field(*plan, array, known),
                                .stream = on_device(stream, 4, "stream"),
                                .bytes = bytes,
                                .outcome = outcome_from(known),
                                .queue = known.gpu_stream};
    plan->device().decode(decoding);
    if (!plan->without_components) return;
    decoding.window = device_field(*plan->without_components, array, known);
    decoding.is_second_try = true;
    if (decoding.outcome == nullptr) decoding.outcome = plan->device().outcome();
    plan->without_components->device().decode(decoding);
  });
}

undula_status undula_rms_async(undula_plan* plan, const void* array, double* device_rms,
                               const undula_call* call) {
  return guarded(plan, call, [&](const undula_call& known) {
    const Input input = input_from(array, known);
    plan->encoding_device().measure_rms(device_field(*plan, array, known), on_device(device_rms, 8, "RMS"),
                                        input.queue);
  });
}

undula_status undula_wait(undula_plan* plan, size_t* stream_bytes) {
  return guarded(plan, nullptr,
                 [&](const undula_call&) { report_length(stream_bytes, [&] { return plan->wait(); }); });
}

undula_status undula_check_outcome(const undula_outcome* outcome) {
  return guarded([&] {
    require(outcome, "outcome");
    gpu::check({outcome->stream_bytes, outcome->fault, outcome->reserved});
  });
}
