#include "experiments/peers/peers.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "core/codecs.hpp"
#include "core/environment.hpp"
#include "experiments/peers/own_coder.hpp"
#include "experiments/peers/users_peer.hpp"
#include "experiments/support/files.hpp"

namespace undula::experiments {
namespace {

// `module` names a file of python/.
Peer bundled_python(const char* name, const char* module, Quality quality) {
  const std::vector<std::string> arguments = {"bundled", bundled_source("hdf5_filter"),
                                              bundled_source(module)};
  return {.name = name,
          .quality = quality,
          .make = make_worker_coder,
          .takes_f64 = true,
          .worker = std::make_shared<Worker>(name, arguments, "h5py and hdf5plugin")};
}

Peer bitcomp(const char* name) {
  return {
      .name = name, .quality = Quality::max_error, .make = make_bitcomp, .on_host = false, .on_device = true};
}

Peer cast(const char* name) { return {.name = name, .quality = {}, .make = make_cast, .on_device = true}; }

std::vector<Peer> built_in_peers() {
  return {
      {.name = "cvxcompress", .quality = Quality::scale, .make = make_cvxcompress},
      bitcomp("bitcomp"),
      bitcomp("bitcomp-sparse"),
      bundled_python("zfp", "zfp", Quality::max_error),
      bundled_python("sz3", "sz3", Quality::max_error),
      bundled_python("sperr", "sperr", Quality::max_error),
      bundled_python("sperr-psnr", "sperr_psnr", Quality::step),
      cast("binary16"),
      cast("bfloat16"),
      cast("fp8"),
  };
}

void check_suits(const Peer& peer, const Method& method, SampleType type) {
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

Peers::Peers(const Node& definitions, const std::string& folder)
    : peers_(built_in_peers()),
      library_paths_({{"bitcomp", environment("UNDULA_BITCOMP", "libnvcomp.so.5")},
                      {"cvxcompress", environment("UNDULA_CVXCOMPRESS", "libcvxcompress.so")}}) {
  if (definitions && definitions.type != Node::Type::map) definitions.refuse("expected 'name: value' pairs");
  for (const Node& definition : definitions.children) define(definition, folder.empty() ? "./" : folder);
}

void Peers::define(const Node& definition, const std::string& folder) {
  const std::string name = normalized_name(definition.key);
  if (library_paths_.contains(name) && definition.type != Node::Type::map) {
    if (definition) library_paths_[name] = path_from(folder, definition.text());
    return;
  }
  const Peer* known = find(name);
  if (known != nullptr && known->worker && definition["timeout"] && definition.children.size() == 1) {
    known->worker->set_timeout(definition["timeout"].positive());
    return;
  }
  // The user's peer replaces a built-in one, so that a config still means the same when more are built in.
  Peer peer = read_users_peer(definition, folder);
  std::erase_if(peers_, [&](const Peer& other) { return other.name == name; });
  peers_.push_back(std::move(peer));
}

const Peer* Peers::find(std::string_view name) const {
  const auto found = std::ranges::find(peers_, name, &Peer::name);
  return found == peers_.end() ? nullptr : &*found;
}

Names Peers::codec_names() const {
  Names names;
  for (const CodecRow& codec : codec_table()) names.push_back(codec.name);
  for (const Peer& peer : peers_) names.push_back(peer.name);
  return names;
}

api::Backend Peers::nearest_backend(const std::string& codec, api::Backend asked) const {
  const Peer* peer = find(codec);
  if (peer == nullptr) {
    const auto lacks_kernels = [&](const CodecRow& row) { return row.name == codec && !row.on_gpu; };
    const bool needs_cpu = asked == api::Backend::gpu && std::ranges::any_of(codec_table(), lacks_kernels);
    return needs_cpu ? api::Backend::cpu : asked;
  }
  return peer->on_device && (asked == api::Backend::gpu || !peer->on_host) ? api::Backend::gpu
                                                                           : api::Backend::cpu;
}

std::string Peers::stamp(const std::string& codec) const {
  const Peer* peer = find(codec);
  return peer == nullptr ? "" : peer->stamp;
}

// Libraries stay loaded: unloading one that has started OpenMP threads or registered kernels is not safe.
void* Peers::symbol(const std::string& library, const char* name) {
  void* handle = dlopen(library_paths_.at(library).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle == nullptr ? nullptr : dlsym(handle, name);
  if (address != nullptr) return address;
  throw Absent{std::string(dlerror()) + "; name its library in peers." + library};
}

std::unique_ptr<Coder> make_coder(const Method& method, const Shape& shape, SampleType type, Peers& peers) {
  const Peer* peer = peers.find(method.codec);
  if (peer == nullptr) return std::make_unique<OwnCoder>(method, shape, type);
  check_suits(*peer, method, type);
  return peer->make(method, view_of(nullptr, shape, type, method.on_device()), peers);
}

}  // namespace undula::experiments
