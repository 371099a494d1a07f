// A peer that a config defines: a Python file, or a pair of command lines.
#pragma once

#include "experiments/peers/peers.hpp"

namespace undula::experiments {

// `definition` is one entry of the config's `peers`, and `folder` is the config's folder, with its slash.
Peer read_users_peer(const Node& definition, const std::string& folder);

}  // namespace undula::experiments
