// Compressors by others, and plain casts. None of their code is in this project: each is found at run time.
#pragma once

#include <map>
#include <memory>

#include "experiments/config/node.hpp"
#include "experiments/peers/coder.hpp"
#include "experiments/support/python.hpp"

namespace undula::experiments {

class Peers;

struct PeerRow {
  std::string_view name;
  std::optional<Quality> quality;  // the one setting that it takes; none for a cast
  bool on_host, on_device, takes_f64;
  std::unique_ptr<Coder> (*make)(const Method& method, const Array& layout, Peers& peers);
};

std::span<const PeerRow> peer_table();
// Null for a codec of ours.
const PeerRow* find_peer(std::string_view name);
// The backend asked for if the codec runs there, and otherwise the one where it does.
api::Backend nearest_backend(const std::string& codec, api::Backend asked);

// What the peers of one config need. Each is loaded on first use, or throws Absent.
class Peers {
 public:
  // `paths` is the config's `peers` map, and relative ones start at `folder`.
  Peers(const Node& paths, const std::string& folder);

  // `library` is a key of that map.
  template <class Function>
  Function* function(const std::string& library, const char* name) {
    return reinterpret_cast<Function*>(symbol(library, name));
  }
  // The process that runs hdf5_filters.py.
  const Python& filters();

 private:
  void* symbol(const std::string& library, const char* name);

  std::map<std::string, std::string> paths_;
  std::unique_ptr<Python> filters_;
  bool filters_ready_ = false;
};

// Arrays must be in device memory for the backend `gpu`, and packed for a peer. Throws Absent for a peer that
// is not installed.
std::unique_ptr<Coder> make_coder(const Method& method, const Shape& shape, SampleType type, Peers& peers);

std::unique_ptr<Coder> make_bitcomp(const Method& method, const Array& layout, Peers& peers);
std::unique_ptr<Coder> make_cast(const Method& method, const Array& layout, Peers& peers);
std::unique_ptr<Coder> make_cvxcompress(const Method& method, const Array& layout, Peers& peers);
std::unique_ptr<Coder> make_hdf5_filter(const Method& method, const Array& layout, Peers& peers);

// The text of hdf5_filters.py, in a file that the build writes.
const char* hdf5_filters_program();

}  // namespace undula::experiments
