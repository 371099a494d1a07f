// Compressors by others, which are found at run time, and plain casts, which are built in.
#pragma once

#include <map>
#include <memory>

#include "experiments/config/node.hpp"
#include "experiments/peers/coder.hpp"
#include "experiments/peers/worker.hpp"

namespace undula::experiments {

class Peers;

struct Peer {
  std::string name;
  std::optional<Quality> quality;  // the one setting that it takes; a cast takes none
  std::unique_ptr<Coder> (*make)(const Method& method, const Array& layout, Peers& peers);
  bool on_host = true, on_device = false, takes_f64 = false;
  bool is_users = false;                // whether the config defines it
  std::shared_ptr<Worker> worker = {};  // for a peer that runs in a process of its own
  std::string stamp = {};               // identifies the user's files that it consists of
};

// These are the peers that one config can name: the built-in ones, and those that it defines.
class Peers {
 public:
  // `definitions` is the config's `peers` map, whose relative paths start at `folder`.
  Peers(const Node& definitions, const std::string& folder);

  // Returns null for a codec of ours.
  const Peer* find(std::string_view name) const;
  // Lists our codecs, and then the peers.
  Names codec_names() const;
  // Returns the backend asked for if the codec runs there, and otherwise the one where it does.
  api::Backend nearest_backend(const std::string& codec, api::Backend asked) const;
  // Returns a text for Case::stamp.
  std::string stamp(const std::string& codec) const;

  // Loads the shared library "bitcomp" or "cvxcompress" on first use, or throws Absent.
  template <class Function>
  Function* function(const std::string& library, const char* name) {
    return reinterpret_cast<Function*>(symbol(library, name));
  }

 private:
  void define(const Node& definition, const std::string& folder);
  void* symbol(const std::string& library, const char* name);

  std::vector<Peer> peers_;
  std::map<std::string, std::string> library_paths_;
};

// Arrays must be in device memory for the backend `gpu`, and packed for a peer. Throws Absent for a peer that
// is not installed.
std::unique_ptr<Coder> make_coder(const Method& method, const Shape& shape, SampleType type, Peers& peers);

std::unique_ptr<Coder> make_bitcomp(const Method& method, const Array& layout, Peers& peers);
std::unique_ptr<Coder> make_cast(const Method& method, const Array& layout, Peers& peers);
std::unique_ptr<Coder> make_cvxcompress(const Method& method, const Array& layout, Peers& peers);
std::unique_ptr<Coder> make_worker_coder(const Method& method, const Array& layout, Peers& peers);

}  // namespace undula::experiments
