#include "api/public/structs.hpp"

#include <algorithm>
#include <cstring>

#include "core/codecs.hpp"
#include "core/failure.hpp"

namespace undula::api {
namespace {

// No version's struct comes near this, so such a size was never set.
constexpr size_t max_struct_bytes = 4096;

// When a struct grows, its first size stays valid.
template <class Struct>
constexpr size_t first_size = sizeof(Struct);
template <>
constexpr size_t first_size<undula_options> = offsetof(undula_options, missing);

template <class Struct>
size_t size_of(const Struct* given, const std::string& name) {
  require(given, name.c_str());
  if (given->size == first_size<Struct>) return given->size;
  if (given->size >= sizeof(Struct) && given->size <= max_struct_bytes) return given->size;
  throw Failure(Fault::argument, "set the `size` of an " + name + " to sizeof(" + name + ")");
}

template <class Struct>
Struct read_struct(const Struct* given, const std::string& name) {
  const Bytes bytes(reinterpret_cast<const std::byte*>(given), size_of(given, name));
  const size_t known_bytes = min(bytes.size(), sizeof(Struct));
  if (std::ranges::any_of(bytes.subspan(known_bytes), [](std::byte byte) { return byte != std::byte(); })) {
    throw Failure(Fault::unsupported, "the " + name + " sets a field of a later version of the library");
  }
  Struct known = {};
  std::memcpy(&known, given, known_bytes);
  return known;
}

// C allows any int in an enum; C++ does not.
template <class Enum>
int number_in(const Enum& value) {
  int number = 0;
  std::memcpy(&number, &value, sizeof number);
  return number;
}

Quality quality_from(const undula_quality& quality) {
  const int number = number_in(quality);
  if (number >= UNDULA_SCALE && number <= UNDULA_RATIO) return Quality(number - UNDULA_SCALE);
  throw Failure(
      Fault::argument,
      "the quality must be UNDULA_SCALE, UNDULA_STEP, UNDULA_SNR, UNDULA_MAX_ERROR or UNDULA_RATIO");
}

const char* or_auto(const char* name) { return name != nullptr ? name : "auto"; }

}  // namespace

void require(const void* pointer, const char* name) {
  if (pointer == nullptr)
    throw Failure(Fault::argument, "the pointer to the " + std::string(name) + " is null");
}

Shape shape_from(int axes, const uint64_t* extents) {
  Shape shape = {axes};
  sample_count(shape);  // refuses a number of axes that does not fit
  if (axes > 0) require(extents, "shape");
  std::copy_n(extents, axes, shape.extent);
  return shape;
}

SampleType type_from(const undula_type& type) {
  const int number = number_in(type);
  if (number == UNDULA_F32 || number == UNDULA_F64) return SampleType(number);
  throw Failure(Fault::argument, "the sample type must be UNDULA_F32 or UNDULA_F64");
}

Options decoder_options_from(const undula_options* given) {
  Options options;
  if (given != nullptr) {
    const undula_options known = read_struct(given, "undula_options");
    if (known.reserved != 0) throw Failure(Fault::unsupported, "the undula_options sets its reserved field");
    options.backend = parse_backend(or_auto(known.backend));
    options.threads = known.threads;
  }
  // Asynchronous calls never allocate, so a plan for the GPU must be asked for as such.
  if (options.backend == Backend::automatic) options.backend = Backend::cpu;
  return options;
}

bool has_quality(const undula_options& given) { return number_in(given.quality) != 0; }

Options options_from(const undula_options* given, bool reads_quality) {
  const undula_options known = read_struct(given, "undula_options");
  Options options = decoder_options_from(given);
  options.codec = parse_codec(or_auto(known.codec));
  if (reads_quality) options.quality = quality_from(known.quality);
  options.value = known.value;
  options.transform = parse_transform(or_auto(known.transform));
  options.rank = known.block_rank;
  options.cvx_block = {known.cvx_block[0], known.cvx_block[1], known.cvx_block[2]};
  options.cvx_local_rms = known.cvx_local_rms != 0;
  if (known.missing != nullptr) options.missing = {*known.missing};
  return options;
}

undula_store_options store_options_from(const undula_store_options* given) {
  if (given == nullptr) return {};
  const undula_store_options known = read_struct(given, "undula_store_options");
  if (known.reserved != 0)
    throw Failure(Fault::unsupported, "the undula_store_options sets its reserved field");
  return known;
}

Header header_from(const undula_info* given) {
  size_of(given, "undula_info");
  const std::optional<Codec> codec = parse_codec(or_auto(given->codec));
  if (!codec) throw Failure(Fault::argument, "the undula_info names no codec: fill it by undula_inspect");
  Header header;
  header.shape = shape_from(given->axes, given->shape);
  header.type = type_from(given->type);
  header.codec = *codec;
  header.components = (given->reserved & components_flag) != 0;
  header.lapped = (given->reserved & lapped_flag) != 0;
  header.rank = make_grid(header.shape, {given->block_rank, header.components}).rank;
  if (!row_of(*codec).takes_rank(header.rank)) {
    throw Failure(Fault::argument,
                  "the undula_info's codec does not fit its shape: fill it by undula_inspect");
  }
  return header;
}

void write_info(const Header& header, undula_info* info) {
  const size_t size = size_of(info, "undula_info");
  std::memset(info, 0, size);
  info->size = size;
  info->axes = header.shape.axes;
  info->type = undula_type(header.type);
  std::copy_n(header.shape.extent, header.shape.axes, info->shape);
  info->codec = name_of(header.codec).data();
  info->step = header.quantization.step;
  info->max_error = header.quantization.bound;
  info->stream_bytes = header.stream_bytes;
  info->payload_bytes = header.payload_bytes;
  info->block_rank = header.rank;
  // A decoder's plan needs the flags, and programs pass the struct on as they got it.
  info->reserved = header.flags();
}

undula_call call_from(const undula_call* given) {
  const undula_call call = given != nullptr ? read_struct(given, "undula_call") : undula_call();
  if (!is_finite(call.rms) || call.rms < 0) {
    throw Failure(Fault::argument, "the RMS must be a finite number of at least 0");
  }
  return call;
}

std::optional<Window> window_from(const undula_call& call, const Shape& shape) {
  if (call.window_begin == nullptr && call.window_end == nullptr) return {};
  Window window = whole(shape);
  if (call.window_begin != nullptr) std::copy_n(call.window_begin, shape.axes, window.begin);
  if (call.window_end != nullptr) std::copy_n(call.window_end, shape.axes, window.end);
  return window;
}

}  // namespace undula::api
