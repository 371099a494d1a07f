#include "api/plan.hpp"

#include <algorithm>
#include <cstring>

#include "api/cvx.hpp"
#include "api/damage.hpp"
#include "api/debug.hpp"
#include "api/device.hpp"
#include "api/host_copy.hpp"
#include "api/outline.hpp"
#include "api/preparation.hpp"
#include "api/store/record.hpp"
#include "api/strided.hpp"
#include "core/codecs.hpp"
#include "core/float_mode.hpp"
#include "core/published/format.hpp"
#include "core/short_buffer.hpp"
#include "cpu_pipeline/pipeline.hpp"
#include "cvx/codec.hpp"

namespace undula::api {
namespace {

Options with_threads(Options options) {
  if (options.threads < 0 || options.threads > max_threads) {
    throw Failure(Fault::argument, "threads must be from 1 to " + std::to_string(max_threads) +
                                       ", or 0 for all, not " + std::to_string(options.threads));
  }
  if (options.threads == 0) options.threads = min(cpu::default_threads(), max_threads);
  return options;
}

bool is_cvx(Codec codec) { return row_of(codec).family == Family::cvx; }

// A cvx stream always has three axes, so there the unit ones do not count.
bool holds(const Header& header, const Shape& shape) {
  if (!is_cvx(header.codec)) return same_shape(header.shape, shape);
  return same_shape(without_unit_axes(header.shape), without_unit_axes(shape));
}

// A plan that decodes streams like this one also takes lapped ones, if the default transform might write
// them.
Settings decoder_settings(const Header& header) {
  const bool by_default = row_of(header.codec).family == Family::ans &&
                          may_lap_by_default(make_grid(header.shape, header.blocking()));
  return {.codec = header.codec,
          .lapping = header.lapped || by_default ? Lapping::if_smaller : Lapping::never};
}

void check_pointer(const void* data, const Shape& shape) {
  if (data == nullptr && sample_count(shape) > 0)
    throw Failure(Fault::argument, "the array's address is null");
}

}  // namespace

struct Plan::State {
  Shape shape;
  SampleType type;
  Options options;
  Resolved resolved;
  bool encodes;
  Grid grid = make_grid(shape, resolved.blocking);
  cpu::Pipeline pipeline{options.backend != Backend::reference, options.threads, options.tuning.batch_blocks};
  std::unique_ptr<Device> device = {};

  Codec codec() const { return resolved.settings.codec; }
  Backend backend() const { return options.backend == Backend::automatic ? Backend::cpu : options.backend; }

  void report(std::string_view action, Backend backend, Codec codec, uint64_t bytes) const {
    report_stream(
        {action, name_of(backend), codec, encodes && !options.codec, shape, type, grid.blocks, bytes});
  }

  void require_encoder() const {
    if (!encodes) throw Failure(Fault::argument, "this plan was made from a stream, and only decodes");
  }

  StreamSizes sizes(uint64_t metadata_bytes) const {
    return stream_sizes(shape, grid, type, uint32_t(metadata_bytes));
  }

  uint64_t room() const { return room_for_stream(resolved.settings, sizes(0).raw_bytes); }

  void check_room_at_ratio(uint64_t bytes, const std::string& what, const char* cause = "") const {
    if (bytes <= room()) return;
    throw Failure(Fault::capacity, "the ratio leaves " + std::to_string(room()) + " bytes, and " + what +
                                       " of this array takes " + std::to_string(bytes) + cause);
  }

  void check(const Input& input) const {
    require_encoder();
    check_pointer(input.data, shape);
    if (!is_finite(input.rms)) throw Failure(Fault::argument, "the RMS must be a finite number");
    if (input.metadata.size() > UINT32_MAX)
      throw Failure(Fault::argument, "metadata must be shorter than 4 GB");
    check_room_at_ratio(sizes(input.metadata.size()).preamble_bytes, "even an empty stream");
  }

  void check(const Header& header) const {
    if (header.type == type && holds(header, shape)) return;
    throw Failure(Fault::argument, "the stream holds " + shape_text(header.shape) + " " +
                                       std::string(name_of(header.type)) + ", but the plan is for " +
                                       shape_text(shape) + " " + std::string(name_of(type)));
  }

  uint64_t encode_by_cvx(const Input& input, const cpu::Destination& to) const {
    const std::vector<std::byte> stream = encode_cvx(shape, options, input);
    if (to.sink != nullptr) {
      (*to.sink)(0, stream);
    } else if (stream.size() <= to.buffer.size()) {
      std::ranges::copy(stream, to.buffer.begin());
    }
    return stream.size();
  }

  uint64_t encode_on_gpu(const Input& input, const cpu::Destination& to) const {
    Bytes coded;
    try {
      coded = device->encode(input, to.buffer, max_stream_bytes(input.metadata.size()));
    } catch (const ShortBuffer& refusal) {
      if (refusal.needed_bytes() > room()) return refusal.needed_bytes();  // the ratio is at fault
      throw;
    }
    const uint64_t bytes = coded.size();
    if (to.sink != nullptr) {
      std::vector<std::byte> stream(bytes);
      transfer(stream.data(), coded.data(), bytes, input.queue);
      const uint64_t preamble = preamble_bytes(stream, bytes);
      (*to.sink)(preamble, Bytes(stream).subspan(preamble));
      (*to.sink)(0, Bytes(stream).first(preamble));
    } else if (bytes <= to.buffer.size() && coded.data() != to.buffer.data()) {
      transfer(to.buffer.data(), coded.data(), bytes, input.queue);
    }
    if (input.progress) input.progress(Pass::encode, grid.blocks, grid.blocks);
    return bytes;
  }

  uint64_t encode_on_cpu(const Input& input, const cpu::Destination& to) {
    const Field field = make_field(shape, grid.blocking(), type, input.data, input.strides, whole(shape));
    return pipeline.encode({shape, field, input.metadata, input.rms, input.progress, input.measured_rms},
                           resolved.settings, to);
  }

  // Lets the caller release memory, or stop the work, in a pass that goes by rows and not by blocks.
  std::function<void(double)> pause_for(const Progress& progress, Pass pass) const {
    if (!progress) return {};
    return [&progress, pass, blocks = grid.blocks](double done) {
      progress(pass, uint32_t(done * blocks), blocks);
    };
  }

  // Calls work(source, settings, view, room) for the samples as the codec should see them, on the host. The
  // room is that of their copy, and may be null if there is none.
  template <class Work>
  auto with_prepared(const Input& input, const Work& work) const {
    HostCopy array(input.data, shape, input.strides, type, backend(), input.queue);
    const View view = {shape.axes, whole(shape), array.downloaded(), input.strides,
                       pause_for(input.progress, Pass::energy)};
    const Prepared prepared = prepare(view, type, options, input.room);
    const bool is_copy = prepared.samples != nullptr;
    const Field field = make_field(shape, grid.blocking(), type, is_copy ? prepared.samples : view.data,
                                   is_copy ? nullptr : view.strides, view.window);
    cpu::Source source = {shape, field, input.metadata, input.rms, input.progress};
    source.restoration = prepared.restoration;
    Settings settings = resolved.settings;
    settings.value = prepared.quality_value;
    return work(source, settings,
                is_copy ? View{shape.axes, view.window, prepared.samples, nullptr, view.pause} : view,
                prepared.storage ? prepared.storage.get() : input.room);
  }

  uint64_t encode_prepared(const Input& input, const cpu::Destination& to) {
    HostCopy buffer(to.buffer.data(), to.buffer.size(), backend(), input.queue);
    const cpu::Destination on_host = {{static_cast<std::byte*>(buffer.data()), to.buffer.size()}, to.sink};
    const uint64_t bytes = with_prepared(
        input, [&](const cpu::Source& source, const Settings& settings, const View& view, void* room) {
          if (codec() != Codec::ans || options.idempotent) return pipeline.encode(source, settings, on_host);
          const uint64_t most_bytes = max_stream_bytes(input.metadata.size());
          return encode_with_outline(pipeline, {options, source, settings, view, room, most_bytes}, on_host);
        });
    buffer.upload(bytes);
    return bytes;
  }

  uint64_t max_stream_bytes(uint64_t metadata_bytes) const {
    if (needs_preparation(options)) metadata_bytes += max_restoration_bytes;
    if (is_cvx(codec())) return max_cvx_bytes(shape, type, options);
    const uint64_t preamble = records_start(shape.axes, 0, grid.blocks) + words_for(metadata_bytes);
    return min(4 * (preamble + grid.blocks + max_body_words()), room());
  }

  // `ans` stores a block raw rather than let it grow. The published coders do not.
  uint64_t max_body_words() const {
    const uint64_t sample_words = sample_bytes(type) / 4;
    if (row_of(codec()).family != Family::published) return sample_count(shape) * sample_words;
    return grid.blocks *
           max<uint64_t>(published::max_body_words(codec(), grid.rank), block_samples * sample_words);
  }

  // Gives the stream's length, also if it did not fit.
  uint64_t encode(const Input& input, const cpu::Destination& to) {
    const DefaultFloatMode mode;
    check(input);
    const uint64_t bytes = is_cvx(codec())              ? encode_by_cvx(input, to)
                           : needs_preparation(options) ? encode_prepared(input, to)
                           : backend() == Backend::gpu  ? encode_on_gpu(input, to)
                                                        : encode_on_cpu(input, to);
    check_room_at_ratio(bytes, "the shortest stream",
                        "; it has samples that no step removes, such as scattered NaNs, or float64 whose "
                        "squares underflow or overflow");
    report("encode", backend(), codec(), bytes);
    return bytes;
  }

  // Under the backend `gpu` this serves the streams that its kernels cannot finish.
  void decode_on_cpu(Bytes given, const Output& output) {
    HostCopy copy(given.data(), given.size(), backend(), output.queue);
    const Bytes stream(static_cast<const std::byte*>(copy.downloaded()), given.size());
    const Header header = inspect(stream);
    const Window window = output.window.value_or(whole(shape));
    HostCopy array(output.data, shape_of(window, shape.axes), output.strides, type, backend(), output.queue);
    try {
      pipeline.decode(header, stream,
                      make_field(shape, header.blocking(), type, array.data(), output.strides, window),
                      output.progress);
    } catch (const Failure& failure) {
      const std::string place =
          failure.fault() == Fault::corrupt ? place_of_damage(header, stream, window) : "";
      if (place.empty()) throw;
      damaged(place);
    }
    if (!header.restoration.empty())
      restore(header,
              {shape.axes, window, array.data(), output.strides, pause_for(output.progress, Pass::decode)});
    array.upload();
  }

  void decode_on_gpu(const Header& header, Bytes stream, const Output& output) {
    if (header.codec == codec() && header.blocking() == grid.blocking() &&
        (!header.lapped || device->plan().decodes_lapped())) {
      device->decode(stream, header.lapped, output);
    } else {
      Device({header.shape, header.blocking(), type, decoder_settings(header), options.tuning, false})
          .decode(stream, header.lapped, output);
    }
    if (output.progress) output.progress(Pass::decode, header.blocks, header.blocks);
  }
};

Header inspect(Bytes stream) {
  const DefaultFloatMode mode;
  if (std::string_view(reinterpret_cast<const char*>(stream.data()), stream.size())
          .starts_with(store::record_magic))
    throw Failure(Fault::corrupt,
                  "this is the file of a snapshot store, and no single stream: open it as a store");
  const bool ours = stream.size() < 4 || std::memcmp(stream.data(), &stream_magic, 4) == 0;
  return !ours && cvx::looks_like_stream(stream) ? cvx::inspect(stream)
                                                 : read_preamble(stream, stream.size());
}

Plan::Plan(const Shape& shape, SampleType type, const Options& options) {
  const DefaultFloatMode mode;
  if (type != SampleType::f32 && type != SampleType::f64) {
    throw Failure(Fault::argument, "the sample type must be f32 or f64");
  }
  state_.reset(new State{shape, type, with_threads(options), resolve(shape, options), true});
  max_stream_bytes();         // cvx refuses here what it cannot hold
  markers_of(options, type);  // and this a marker that the type cannot hold
  if (options.backend == Backend::gpu) needs_preparation(options) ? gpu::require_device() : void(device());
}

Plan::Plan(const Header& header, const Options& options)
    : state_(new State{header.shape,
                       header.type,
                       with_threads(options),
                       {decoder_settings(header), header.blocking()},
                       false}) {
  if (options.backend == Backend::gpu) device();
}

Plan::Plan(Plan&& other) noexcept = default;
Plan& Plan::operator=(Plan&& other) noexcept = default;
Plan::~Plan() = default;

const Shape& Plan::shape() const { return state_->shape; }
SampleType Plan::type() const { return state_->type; }
const Settings& Plan::settings() const { return state_->resolved.settings; }
const Grid& Plan::grid() const { return state_->grid; }
Backend Plan::backend() const { return state_->backend(); }
int Plan::threads() const { return state_->options.threads; }
uint64_t Plan::max_stream_bytes(uint64_t metadata_bytes) const {
  return state_->max_stream_bytes(metadata_bytes);
}

uint64_t Plan::encode(const Input& input, std::span<std::byte> stream) {
  const uint64_t bytes = state_->encode(input, {.buffer = stream});
  if (bytes <= stream.size()) return bytes;
  throw ShortBuffer(bytes);
}

uint64_t Plan::encode(const Input& input, const Sink& sink) { return state_->encode(input, {.sink = &sink}); }

std::vector<std::byte> Plan::encode(const Input& input) {
  std::vector<std::byte> stream;
  const uint64_t length = encode(input, [&](uint64_t offset, Bytes bytes) {
    stream.resize(max<uint64_t>(stream.size(), offset + bytes.size()));
    std::ranges::copy(bytes, stream.data() + offset);
  });
  stream.resize(length);
  return stream;
}

void Plan::decode(Bytes stream, const Output& output) {
  const DefaultFloatMode mode;
  std::vector<std::byte> preamble;
  const Header header = backend() == Backend::gpu && gpu::is_device_pointer(stream.data())
                            ? inspect_on_device(stream.data(), stream.size(), output.queue, preamble)
                            : inspect(stream);
  state_->check(header);
  const Window window = output.window.value_or(whole(shape()));
  field(output.data, output.strides, window);  // refuses a window that does not fit
  check_pointer(output.data, shape_of(window, shape().axes));
  if (backend() == Backend::gpu && state_->device && header.restoration.empty()) {
    state_->decode_on_gpu(header, stream.first(header.stream_bytes), output);
  } else if (is_cvx(header.codec)) {
    decode_cvx(shape(), stream, threads(), output);
  } else {
    state_->decode_on_cpu(stream.first(header.stream_bytes), output);
  }
  state_->report("decode", backend(), header.codec, header.stream_bytes);
}

void Plan::correlate(Bytes stream, const Field& image, const Correlation& correlation) {
  const DefaultFloatMode mode;
  const Header header = inspect(stream);
  state_->check(header);
  if (header.blocking() != image.grid.blocking()) damaged("its blocks are not those of the plan");
  state_->pipeline.correlate(header, stream, image, correlation);
  state_->report("correlate", backend(), header.codec, header.stream_bytes);
}

double Plan::rms(const Input& input) {
  const DefaultFloatMode mode;
  state_->check(input);
  if (needs_preparation(state_->options)) {
    return state_->with_prepared(input, [&](const cpu::Source& source, const Settings& /*settings*/,
                                            const View& /*view*/, void* /*room*/) {
      return root_mean_square(state_->pipeline.measure_energy(source.field, input.progress));
    });
  }
  if (backend() == Backend::gpu) return state_->device->rms(input);
  return root_mean_square(state_->pipeline.measure_energy(field(input.data, input.strides), input.progress));
}

gpu::Plan& Plan::device() {
  State& state = *state_;
  if (state.device) return state.device->plan();
  if (state.encodes && needs_preparation(state.options))
    throw Failure(Fault::unsupported,
                  "markers of missing samples need the calls that wait, not the asynchronous ones");
  if (state.options.backend == Backend::cpu || state.options.backend == Backend::reference) {
    throw Failure(Fault::unsupported,
                  "device arrays need the backend gpu, not " + std::string(name_of(backend())));
  }
  const DefaultFloatMode mode;
  state.device = std::make_unique<Device>(
      gpu::Request{shape(), grid().blocking(), type(), settings(), state.options.tuning, state.encodes});
  return state.device->plan();
}

gpu::Plan& Plan::encoding_device() {
  state_->require_encoder();
  return device();
}

Field Plan::field(const void* data, const int64_t* strides, const std::optional<Window>& window) const {
  return make_field(shape(), grid().blocking(), type(), data, strides, window.value_or(whole(shape())));
}

uint64_t Plan::wait() {
  const uint64_t bytes = device().wait();
  state_->report("call", Backend::gpu, state_->codec(), bytes);
  return bytes;
}

}  // namespace undula::api
