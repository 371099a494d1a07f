#include "experiments/peers/peers.hpp"

#include <dlfcn.h>

#include "core/environment.hpp"
#include "experiments/peers/own_coder.hpp"
#include "experiments/support/files.hpp"

namespace undula::experiments {
namespace {

struct Library {
  const char *key, *variable, *usual_name;
};

constexpr Library libraries[] = {
    {"bitcomp", "UNDULA_BITCOMP", "libnvcomp.so.5"},
    {"cvxcompress", "UNDULA_CVXCOMPRESS", "libcvxcompress.so"},
};

constexpr PeerRow peer_rows[] = {
    {"cvxcompress", Quality::scale, true, false, false, make_cvxcompress},
    {"bitcomp", Quality::max_error, false, true, false, make_bitcomp},
    {"bitcomp-sparse", Quality::max_error, false, true, false, make_bitcomp},
    {"zfp", Quality::max_error, true, false, true, make_hdf5_filter},
    {"sz3", Quality::max_error, true, false, true, make_hdf5_filter},
    {"sperr", Quality::max_error, true, false, true, make_hdf5_filter},
    {"sperr-psnr", Quality::step, true, false, true, make_hdf5_filter},
    {"binary16", {}, true, true, false, make_cast},
    {"bfloat16", {}, true, true, false, make_cast},
    {"fp8", {}, true, true, false, make_cast},
};

void check_suits(const PeerRow& peer, const Method& method, SampleType type) {
  const auto refuse = [&](std::string_view reason) {
    throw Failure(Fault::unsupported, method.codec + std::string(reason));
  };
  if (method.on_device() ? !peer.on_device : !peer.on_host)
    refuse(peer.on_host ? " runs on the CPU only" : " runs on the GPU only");
  if (type == SampleType::f64 && !peer.takes_f64) refuse(" is run on f32 samples only");
  if (peer.quality && *peer.quality != method.options.quality) {
    refuse(" has no setting for " + std::string(api::name_of(method.options.quality)));
  }
}

}  // namespace

std::span<const PeerRow> peer_table() { return peer_rows; }

const PeerRow* find_peer(std::string_view name) {
  for (const PeerRow& peer : peer_rows) {
    if (peer.name == name) return &peer;
  }
  return nullptr;
}

api::Backend nearest_backend(const std::string& codec, api::Backend asked) {
  const PeerRow* peer = find_peer(codec);
  if (peer == nullptr) return codec == "cvx" && asked == api::Backend::gpu ? api::Backend::cpu : asked;
  return peer->on_device && (asked == api::Backend::gpu || !peer->on_host) ? api::Backend::gpu
                                                                           : api::Backend::cpu;
}

std::unique_ptr<Coder> make_coder(const Method& method, const Shape& shape, SampleType type, Peers& peers) {
  const PeerRow* peer = find_peer(method.codec);
  if (peer == nullptr) return std::make_unique<OwnCoder>(method, shape, type);
  check_suits(*peer, method, type);
  return peer->make(method, view_of(nullptr, shape, type, method.on_device()), peers);
}

Peers::Peers(const Node& paths, const std::string& folder) {
  Names keys;
  for (const Library& library : libraries) keys.emplace_back(library.key);
  paths.allow(keys);
  for (const Library& library : libraries) {
    const Node& path = paths[library.key];
    paths_[library.key] = path ? path_from(folder.empty() ? "./" : folder, path.text())
                               : environment(library.variable, library.usual_name);
  }
}

// Libraries stay loaded: unloading one that has started OpenMP threads or registered kernels is not safe.
void* Peers::symbol(const std::string& library, const char* name) {
  void* handle = dlopen(paths_.at(library).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle == nullptr ? nullptr : dlsym(handle, name);
  if (address != nullptr) return address;
  throw Absent{std::string(dlerror()) + "; name its library in peers." + library};
}

const Python& Peers::filters() {
  if (!filters_) {
    filters_ = std::make_unique<Python>(std::vector<std::string>{"-c", hdf5_filters_program()}, true);
    filters_ready_ = filters_->receive_line() == "ready";
  }
  if (!filters_ready_)
    throw Absent{"needs a Python with h5py and hdf5plugin, as python3 or in UNDULA_PYTHON"};
  return *filters_;
}

}  // namespace undula::experiments
