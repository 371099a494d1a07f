#include <algorithm>
#include <vector>

#include "api/options.hpp"
#include "core/codecs.hpp"
#include "core/failure.hpp"

namespace undula::api {
namespace {

template <class Value>
struct Named {
  Value value;
  std::string_view name;
};

// The first name of a value is the one that is shown.
constexpr Named<std::optional<Transform>> transforms[] = {{std::nullopt, "auto"},
                                                          {Transform::dct, "dct"},
                                                          {Transform::wavelet, "wavelet"},
                                                          {Transform::best, "best"},
                                                          {Transform::lapped, "lapped"}};
constexpr Named<Backend> backends[] = {{Backend::automatic, "auto"},
                                       {Backend::reference, "reference"},
                                       {Backend::cpu, "cpu"},
                                       {Backend::gpu, "gpu"}};
constexpr Named<Quality> qualities[] = {{Quality::scale, "scale"},
                                        {Quality::step, "step"},
                                        {Quality::snr, "snr"},
                                        {Quality::max_error, "max_error"},
                                        {Quality::ratio, "ratio"}};
constexpr Named<SampleType> sample_types[] = {{SampleType::f32, "f32"},
                                              {SampleType::f64, "f64"},
                                              {SampleType::f32, "float32"},
                                              {SampleType::f64, "float64"}};

// This does not use std::tolower, whose answer depends on the caller's locale.
char normalized(char letter) {
  if (letter == '_') return '-';
  return letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
}

template <class Table>
auto parse(std::string_view what, const Table& table, std::string_view name) {
  std::string valid;
  for (const auto& entry : table) {
    if (std::ranges::equal(entry.name, name, {}, normalized, normalized)) return entry.value;
    valid.append(valid.empty() ? "" : ", ").append(entry.name);
  }
  throw Failure(Fault::argument, "unknown " + std::string(what) + " '" + std::string(name.substr(0, 60)) +
                                     "'; the valid names are " + valid);
}

template <class Table, class Value>
std::string_view find_name(const Table& table, Value value) {
  for (const auto& entry : table) {
    if (entry.value == value) return entry.name;
  }
  return "unknown";
}

}  // namespace

std::optional<Codec> parse_codec(std::string_view name) {
  std::vector<Named<std::optional<Codec>>> codecs = {{std::nullopt, "auto"}};
  for (const CodecRow& row : codec_table()) codecs.push_back({row.codec, row.name});
  return parse("codec", codecs, name);
}

std::optional<Transform> parse_transform(std::string_view name) {
  return parse("transform", transforms, name);
}
Backend parse_backend(std::string_view name) { return parse("backend", backends, name); }
Quality parse_quality(std::string_view name) { return parse("quality", qualities, name); }
SampleType parse_sample_type(std::string_view name) { return parse("sample type", sample_types, name); }

std::string_view name_of(Codec codec) {
  const CodecRow* row = find_codec(codec);
  return row != nullptr ? row->name : "unknown";
}

std::string_view name_of(Transform transform) { return find_name(transforms, transform); }
std::string_view name_of(Backend backend) { return find_name(backends, backend); }
std::string_view name_of(Quality quality) { return find_name(qualities, quality); }
std::string_view name_of(SampleType type) { return find_name(sample_types, type); }

}  // namespace undula::api
