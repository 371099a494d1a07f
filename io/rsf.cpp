#include "io/rsf.hpp"

#include <map>

#include "core/failure.hpp"
#include "io/byte_order.hpp"
#include "io/refusal.hpp"
#include "io/text.hpp"

namespace undula::io {
namespace {

constexpr std::string_view end_mark = "\x0C\x0C\x04";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view rsf_tag = "RSF ";
constexpr int rsf_axes = 9;

bool is_wanted(std::string_view key) {
  const bool of_axis = key.size() == 2 && key.find_first_of("nod") == 0 && key[1] >= '1' && key[1] <= '9';
  return of_axis || key == "in" || key == "data_format" || key == "esize";
}

class Parameters {
 public:
  explicit Parameters(std::string_view text) {
    for (size_t at = text.find_first_not_of(white_space); at < text.size();) {
      const size_t end = end_of_word(text, at);
      const std::string_view word = text.substr(at, end - at);
      const size_t equals = word.find('=');
      if (equals != std::string_view::npos && is_wanted(word.substr(0, equals))) {
        values_[std::string(word.substr(0, equals))] = unquoted(word.substr(equals + 1));
      }
      at = text.find_first_not_of(white_space, end);
    }
  }

  bool has(const std::string& key) const { return values_.contains(key); }
  std::string_view get(const std::string& key, std::string_view missing = {}) const {
    return has(key) ? values_.at(key) : missing;
  }

 private:
  // White space between double quotes belongs to the word, up to the end of the line.
  static size_t end_of_word(std::string_view text, size_t at) {
    for (bool in_quotes = false; at < text.size(); ++at) {
      in_quotes = (in_quotes != (text[at] == '"')) && text[at] != '\n' && text[at] != '\r';
      if (!in_quotes && white_space.find(text[at]) != std::string_view::npos) break;
    }
    return at;
  }

  std::map<std::string, std::string_view> values_;
};

std::string axis_key(char letter, int number) { return letter + std::to_string(number); }

Shape stored_shape(const Parameters& parameters) {
  if (!parameters.has("n1"))
    refuse("the RSF header has no n1= (a pair has no spaces around its equals sign)");
  Shape shape;
  for (int number = rsf_axes; number >= 1; --number) {
    const std::string key = axis_key('n', number);
    const auto extent = to_whole_number(parameters.get(key, "1"));
    if (!extent)
      refuse("the RSF header's " + key + " is " + cited(parameters.get(key)) + ", not a whole number");
    if (number > max_axes && *extent != 1) refuse("an array has at most 8 axes, but the RSF header has n9");
    if (number <= max_axes && (shape.axes > 0 || parameters.has(key))) shape.extent[shape.axes++] = *extent;
  }
  check_stored_shape(shape);
  return shape;
}

Encoding encoding_of(const Parameters& parameters) {
  const std::string format = lower_case(parameters.get("data_format", "native_float"));
  const bool is_double = format == "native_double" || format == "xdr_double";
  if (!is_double && format != "native_float" && format != "xdr_float") {
    refuse("the RSF data_format is " + cited(format) +
           ", not native_float, xdr_float, native_double or xdr_double; sfdd converts it");
  }
  const int bytes = is_double ? 8 : 4;
  if (parameters.has("esize") && to_whole_number(parameters.get("esize")) != uint64_t(bytes)) {
    refuse("the RSF header's esize is " + cited(parameters.get("esize")) + ", which does not fit " + format);
  }
  return {Encoding::ieee, bytes, format.starts_with("xdr")};
}

std::string_view up_to_end_mark(std::string_view text) {
  return text.substr(0, text.substr(0, max_rsf_header_bytes + end_mark.size()).find(end_mark));
}

// Headers travel with their data while `in` keeps the old folder, so the header's own folder is tried too.
std::string find_data(const std::string& header_path, const std::string& named) {
  const std::string folder = folder_of(header_path);
  const std::string beside = folder + named.substr(folder_of(named).size());
  for (const std::string& path : {named.starts_with('/') ? named : folder + named, named, beside}) {
    if (file_exists(path)) return path;
  }
  refuse("its data file " + cited(named) + " is missing, and is not beside the header either");
}

// Madagascar's default is the machine's byte order. That of SEPlib, whose headers are alike, is big-endian.
bool looks_big_endian(Bytes data, const FlatLayout& layout) {
  constexpr size_t pieces = 64;
  constexpr size_t piece_bytes = 16384;
  check_size(layout, data.size());
  const Bytes samples = data.subspan(layout.offset);
  const size_t spacing = max(samples.size() / pieces / 4 * 4, piece_bytes);
  ByteOrderVotes votes;
  for (size_t at = 0; at < samples.size(); at += spacing)
    votes.add(samples.subspan(at, min(piece_bytes, samples.size() - at)));
  return votes.favour_big_endian();
}

std::string axis_record(const Parameters& older, int number, uint64_t begin, uint64_t extent) {
  std::string record = "\t" + axis_key('n', number) + "=" + std::to_string(extent) + "\n";
  const auto origin = to_number(older.get(axis_key('o', number), "0"));
  const auto spacing = to_number(older.get(axis_key('d', number), "1"));
  if (begin == 0 || !origin || !spacing) return record;
  return record + "\t" + axis_key('o', number) + "=" + number_text(*origin + double(begin) * *spacing) + "\n";
}

}  // namespace

RsfHeader parse_rsf(Bytes file) {
  if (file.empty()) refuse("the file is empty");
  std::string_view text = up_to_end_mark(text_of(file));
  if (text.size() > max_rsf_header_bytes) refuse("the RSF header is past the limit of 16 MiB");
  if (text.find('\0') != std::string_view::npos) refuse("the RSF header is not ASCII or UTF-8 text");
  const uint64_t attached = text.size() < file.size() ? text.size() + end_mark.size() : 0;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const Parameters parameters(text);
  RsfHeader header = {{stored_shape(parameters), encoding_of(parameters)},
                      std::string(parameters.get("in")),
                      text,
                      parameters.has("data_format")};
  if (header.data_path == "stdin" || header.data_path.empty()) {
    if (attached == 0) refuse("the RSF header names no data file with in=, and no samples follow it");
    header.data_path.clear();
    header.layout.offset = attached;
  }
  return header;
}

Array read_rsf(const std::string& path, const Report& report) {
  const Mapping file = Mapping::of_file(path);
  const RsfHeader header = parse_rsf(file.bytes());
  const std::string data_path = header.data_path.empty() ? path : find_data(path, header.data_path);
  Mapping data = Mapping::of_file(data_path);
  FlatLayout layout = header.layout;
  if (!header.states_format) layout.encoding.big_endian = looks_big_endian(data.bytes(), layout);
  Array array = read_flat(std::move(data), layout, report);
  if (!header.states_format) {
    array.notes.push_back(
        std::string("its header has no data_format, so by their look the samples are read as ") +
        (layout.encoding.big_endian ? "xdr_float" : "native_float") + "; add data_format= to be sure");
  }
  if (data_path != path) array.files.push_back(data_path);
  const std::string metadata = std::string(rsf_tag) + std::string(header.text);
  array.metadata.assign(bytes_of(metadata).begin(), bytes_of(metadata).end());
  return array;
}

std::string rsf_header(const Contents& contents) {
  const std::string_view metadata = text_of(contents.metadata);
  const std::string_view history =
      metadata.starts_with(rsf_tag) ? up_to_end_mark(metadata.substr(rsf_tag.size())) : "";
  const Parameters older(history);
  std::string text = std::string(history) + (history.empty() ? "" : "\n") + "undula\tdecompress\n\n";
  const int axes = contents.shape.axes;
  if (axes == 0) text += axis_record(older, 1, 0, 1);
  for (int number = 1; number <= axes; ++number) {
    const uint64_t begin = contents.window.begin[axes - number];
    text += axis_record(older, number, begin, contents.window.end[axes - number] - begin);
  }
  text += contents.type == SampleType::f32 ? "\tdata_format=\"native_float\"\n\tesize=4\n"
                                           : "\tdata_format=\"native_double\"\n\tesize=8\n";
  text += "\tin=\"stdin\"\n";
  // Aligned samples can be used in place.
  while ((text.size() + end_mark.size()) % sizeof(double) != 0) text += '\n';
  return text + std::string(end_mark);
}

}  // namespace undula::io
