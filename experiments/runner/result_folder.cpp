#include "experiments/runner/result_folder.hpp"

#include <cstdio>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "experiments/runner/formats.hpp"
#include "experiments/support/file_lock.hpp"
#include "io/file.hpp"

namespace undula::experiments {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json json_of(const Node& node) {
  if (node.type == Node::Type::scalar) return node.value;
  Json json = node.type == Node::Type::list ? Json::array() : Json::object();
  for (const Node& child : node.children) {
    if (child) json.is_array() ? json.push_back(json_of(child)) : void(json[child.key] = json_of(child));
  }
  return json;
}

Json json_of(const Row& row) {
  Json json = Json::object();
  for (const auto& [name, cell] : row.cells) json[name] = cell;
  return json;
}

Json json_of(const Attachment& attachment) {
  const PackedValues packed = pack_values(attachment.values);
  Json json;
  json["name"] = attachment.name;
  json["labels"] = json_of(attachment.labels);
  json["shape"] = attachment.shape;
  json["exponent"] = packed.exponent;
  json["binary16"] = packed.base64;
  return json;
}

Row row_of(const Json& json) {
  Row row;
  for (const auto& cell : json.items())
    row.set(cell.key(), cell.value().is_string() ? cell.value().get<std::string>() : "");
  return row;
}

}  // namespace

struct ResultFolder::State {
  std::string folder, journal_path;
  Json record, attachments = Json::array();
  std::set<size_t> attachment_hashes;  // an attachment that several cases give is kept once
  std::vector<Row> rows;
  std::map<std::string, Json> finished;
  std::optional<FileLock> lock;
  std::ofstream journal;

  // A line that a crash cut short does not parse, and its case runs again.
  void read_journal(const std::string& heading) {
    std::ifstream file(journal_path);
    std::string line;
    if (!std::getline(file, line) || line + "\n" != heading) return;
    while (std::getline(file, line)) {
      Json entry = Json::parse(line, nullptr, false);
      if (!entry.is_object() || !entry["key"].is_string()) continue;
      finished[entry["key"].get<std::string>()] = entry;
    }
  }

  void write_journal(const std::string& text) {
    if (!(journal << text << std::flush)) throw Failure(Fault::io, "cannot write " + journal_path);
  }

  std::vector<Row> take(const Json& entry) {
    std::vector<Row> taken;
    for (const Json& row : entry["rows"]) taken.push_back(row_of(row));
    for (const Json& attachment : entry["exhibits"]) {
      if (attachment_hashes.insert(std::hash<std::string>()(text_of(attachment))).second)
        attachments.push_back(attachment);
    }
    rows.insert(rows.end(), taken.begin(), taken.end());
    return taken;
  }
};

ResultFolder::ResultFolder(const std::string& folder, const Node& config, const Row& about,
                           const std::string& program)
    : state_(std::make_unique<State>()) {
  state_->folder = folder;
  state_->journal_path = folder + "/unfinished.jsonl";
  if (!state_->lock.emplace(state_->journal_path).is_held())
    throw Failure(Fault::io,
                  "another run is writing to " + folder + "; wait for it, or give this one another --out");
  state_->record = json_of(about);
  state_->record["config"] = json_of(config);
  const std::string heading = text_of(Json::array({program, state_->record}));
  state_->read_journal(heading);
  const bool fresh = state_->finished.empty();
  state_->journal.open(state_->journal_path, fresh ? std::ios::trunc : std::ios::app);
  state_->write_journal(fresh ? heading : "\n");
}

ResultFolder::~ResultFolder() = default;

std::optional<std::vector<Row>> ResultFolder::resume(const std::string& key) {
  const auto found = state_->finished.find(key);
  if (found == state_->finished.end()) return {};
  return state_->take(found->second);
}

void ResultFolder::add(const Result& result, const std::string& key) {
  Json entry;
  entry["key"] = key;
  entry["rows"] = entry["exhibits"] = Json::array();
  for (const Row& row : result.rows) entry["rows"].push_back(json_of(row));
  for (const Attachment& attachment : result.attachments) entry["exhibits"].push_back(json_of(attachment));
  state_->take(entry);
  if (!key.empty()) state_->write_journal(text_of(entry));
}

void ResultFolder::finish(bool keep_journal) {
  Json& record = state_->record;
  record["input_hashes"] = Json::object();
  for (const Row& row : state_->rows) {
    if (!row.get("input_hash").empty()) record["input_hashes"][row.get("data")] = row.get("input_hash");
  }
  record["exhibits"] = state_->attachments;
  io::write_file(state_->folder + "/record.json", io::bytes_of(text_of(record, 1)));
  io::write_file(state_->folder + "/results.csv", io::bytes_of(csv_of(state_->rows)));
  state_->journal.close();
  if (!keep_journal) std::remove(state_->journal_path.c_str());
}

}  // namespace undula::experiments
