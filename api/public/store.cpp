// The C interface of the snapshot store.
#include "api/store/store.hpp"

#include <undula/store.h>

#include "api/public/guard.hpp"
#include "api/public/structs.hpp"

struct undula_store : undula::store::Store {  // NOLINT(readability-identifier-naming)
  using Store::Store;
};

namespace undula::api {
namespace {

// A store finds its device arrays by their addresses, unless a backend on the host is named.
Backend store_backend(const undula_options* given) {
  return parse_backend(given != nullptr && given->backend != nullptr ? given->backend : "auto");
}

store::Request request_from(const char* path, const undula_options* options,
                            const undula_store_options* given) {
  const undula_store_options known = store_options_from(given);
  store::Request request = {.coding = decoder_options_from(options),
                            .budget = known.budget,
                            .count = known.count,
                            .group = known.group};
  request.coding.backend = store_backend(options);
  if (path != nullptr && *path == '\0') throw Failure(Fault::argument, "the path is empty");
  if (path != nullptr) request.path = path;
  if (known.memory > 0) request.memory = known.memory;
  if (known.device_memory > 0) request.device_memory = known.device_memory;
  return request;
}

store::Array array_from(const undula_store& store, const void* data, const int64_t* strides,
                        const undula_call& call) {
  if (call.device_rms != nullptr || call.gpu_tail_stream != nullptr || call.outcome != nullptr)
    throw Failure(Fault::argument, "a store takes no device_rms, gpu_tail_stream or outcome");
  const bool on_host = store.backend() == Backend::cpu || store.backend() == Backend::reference;
  return {data, strides, on_host ? -1 : gpu::device_of(data), call.gpu_stream};
}

undula_call call_without_window(const undula_call* given) {
  const undula_call call = call_from(given);
  if (call.window_begin == nullptr && call.window_end == nullptr) return call;
  throw Failure(Fault::argument, "of a store's calls, only undula_store_read takes a window");
}

template <class Work>
undula_status on_store(const undula_store* store, const Work& work) noexcept {
  return guarded([&] {
    require(store, "store");
    work();
  });
}

}  // namespace
}  // namespace undula::api

using namespace undula;       // NOLINT(google-build-using-namespace)
using namespace undula::api;  // NOLINT(google-build-using-namespace)

undula_status undula_store_create(undula_store** store, int axes, const uint64_t* shape, undula_type type,
                                  const char* path, const undula_options* options,
                                  const undula_store_options* store_options) {
  return guarded([&] {
    require(static_cast<void*>(store), "store");
    *store = nullptr;
    store::Request request = request_from(path, options, store_options);
    request.has_quality = options != nullptr && has_quality(*options);
    if (options != nullptr) request.coding = options_from(options, request.has_quality);
    request.coding.backend = store_backend(options);
    *store = new undula_store(shape_from(axes, shape), type_from(type), request);
  });
}

undula_status undula_store_open(undula_store** store, const char* path, const undula_options* options,
                                const undula_store_options* store_options) {
  return guarded([&] {
    require(static_cast<void*>(store), "store");
    *store = nullptr;
    require(path, "path");
    *store = new undula_store(request_from(path, options, store_options));
  });
}

undula_status undula_store_close(undula_store* store) {
  const std::unique_ptr<undula_store> owned(store);
  return store == nullptr ? UNDULA_OK : guarded([&] { store->flush(); });
}

undula_status undula_store_append(undula_store* store, const void* snapshot, const undula_call* call) {
  return on_store(store, [&] {
    const undula_call known = call_without_window(call);
    store->append(array_from(*store, snapshot, known.strides, known), known.rms);
  });
}

undula_status undula_store_read(undula_store* store, uint64_t index, void* array, const undula_call* call) {
  return on_store(store, [&] {
    const undula_call known = call_from(call);
    store->read(index, array_from(*store, array, known.strides, known),
                window_from(known, store->description().shape));
  });
}

undula_status undula_store_correlate(undula_store* store, uint64_t index, const void* other,
                                     const int64_t* other_strides, void* image, double weight,
                                     const undula_call* call) {
  return on_store(store, [&] {
    const undula_call known = call_without_window(call);
    store->correlate(index, array_from(*store, other, other_strides, known),
                     array_from(*store, image, known.strides, known), weight);
  });
}

undula_status undula_store_flush(undula_store* store) {
  return on_store(store, [&] { store->flush(); });
}

uint64_t undula_store_count(const undula_store* store) { return store != nullptr ? store->size() : 0; }

undula_status undula_store_inspect(undula_store* store, undula_info* info) {
  return on_store(store, [&] {
    const store::Description& description = store->description();
    Header header;
    header.shape = description.shape;
    header.type = description.type;
    header.codec = description.codec;
    header.stream_bytes = store->bytes();
    write_info(header, info);
  });
}
