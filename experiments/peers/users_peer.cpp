#include "experiments/peers/users_peer.hpp"

#include <algorithm>
#include <sstream>

#include "core/codecs.hpp"
#include "experiments/support/files.hpp"
#include "io/file.hpp"

namespace undula::experiments {
namespace {

void check_name(const Node& definition, const std::string& name) {
  Names taken = {"", "auto", "none", "fewer-steps", "host-copy", "store"};
  for (const CodecRow& codec : codec_table()) taken.push_back(codec.name);
  if (std::ranges::count(taken, name) > 0)
    definition.refuse("this name is Undula's own; give the peer another");
}

// A command is a line of text, which the worker splits as a shell would, or a list of words. Each word of a
// list is quoted here, so that the worker finds the same words again.
std::string command_line(const Node& command) {
  if (command.type != Node::Type::list) return command.text();
  std::string line;
  for (const Node& word : command.items()) {
    line += " '";
    for (const char letter : word.text())
      line += letter == '\'' ? std::string(R"('"'"')") : std::string(1, letter);
    line += "'";
  }
  return line;
}

// A resumed run must notice a new version of the program or script that a command names by its path.
std::string stamp_of_words(const Node& command, const std::string& folder) {
  std::string stamp;
  const auto add = [&](const std::string& word) { stamp += " " + stamp_of(path_from(folder, word)); };
  for (const Node& item : command.items()) {
    add(item.text());
    std::istringstream words(item.text());
    for (std::string word; words >> word;) add(word);
  }
  return stamp;
}

}  // namespace

Peer read_users_peer(const Node& definition, const std::string& folder) {
  if (definition.type != Node::Type::map) {
    definition.refuse(
        "a peer of your own is {python: FILE} or {encode: COMMAND, decode: COMMAND}; a path alone is only "
        "for the libraries of bitcomp and cvxcompress");
  }
  definition.allow({"python", "encode", "decode", "setting", "timeout"});
  const Node& file = definition["python"];
  if (bool(file) == (definition["encode"] || definition["decode"]))
    definition.refuse("a peer has either the key 'python', or the keys 'encode' and 'decode'");

  Peer peer = {.name = normalized_name(definition.key),
               .quality = Quality::max_error,
               .make = make_worker_coder,
               .takes_f64 = true,
               .is_users = true};
  check_name(definition, peer.name);
  if (definition["setting"] && definition["setting"].choice({"max_error", "step"}) == 1)
    peer.quality = Quality::step;

  std::vector<std::string> arguments;
  if (file) {
    const std::string path = path_from(folder, file.text());
    if (!io::file_exists(path)) file.refuse("there is no file " + path);
    arguments = {"file", path};
    peer.stamp = " " + stamp_of(path);
  } else {
    const Node &encode = definition.required("encode"), &decode = definition.required("decode");
    arguments = {"commands", bundled_source("commands"), folder, command_line(encode), command_line(decode)};
    peer.stamp = stamp_of_words(encode, folder) + stamp_of_words(decode, folder);
  }
  peer.worker = std::make_shared<Worker>(peer.name, arguments, "NumPy");
  if (definition["timeout"]) peer.worker->set_timeout(definition["timeout"].positive());
  return peer;
}

}  // namespace undula::experiments
