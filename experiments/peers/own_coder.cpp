#include "experiments/peers/own_coder.hpp"

#include <algorithm>

#include "experiments/metrics/timing.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::experiments {
namespace {

api::Options options_of(const Method& method) {
  api::Options options = method.options;
  options.codec = api::parse_codec(method.codec);
  return options;
}

// Adds a column for each stage. It holds the median over several calls, with the stages of one name added up.
void add_stage_times(const std::string& direction, const std::function<std::vector<gpu::StageTime>()>& call,
                     Row& row) {
  constexpr size_t calls = 5;
  std::vector<std::pair<std::string, std::vector<double>>> stages;
  for (size_t i = 0; i < calls; ++i) {
    for (const gpu::StageTime& time : call()) {
      auto stage =
          std::find_if(stages.begin(), stages.end(), [&](auto& other) { return other.first == time.name; });
      if (stage == stages.end()) stage = stages.insert(stage, {time.name, std::vector<double>(calls)});
      stage->second[i] += time.seconds;
    }
  }
  for (auto& [name, seconds] : stages) {
    std::replace_if(
        name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    row.set(direction + name, 1e6 * median(seconds));
  }
}

}  // namespace

OwnCoder::OwnCoder(const Method& method, const Shape& shape, SampleType type)
    : on_device_(method.on_device()),
      queue_(method.queue),
      plan_(shape, type, options_of(method)),
      capacity_(plan_.max_stream_bytes()),
      stream_(allocate(capacity_, on_device_)) {}

gpu::EncodeCall OwnCoder::encode_call(const Array& input) const {
  return {.field = plan_.field(input.data, input.strides.data()),
          .stream = stream_.get(),
          .capacity = capacity_,
          .queue = queue_};
}

gpu::DecodeCall OwnCoder::decode_call(const Array& output, const Window& window) const {
  return {.window = plan_.field(output.data, output.strides.data(), window),
          .stream = stream_.get(),
          .bytes = encoding_ ? capacity_ : length_,
          .queue = queue_};
}

void OwnCoder::encode(const Array& input) {
  encoding_ = on_device_;
  if (on_device_) {
    plan_.device().encode(encode_call(input));
  } else {
    length_ =
        plan_.encode({input.data, input.strides.data()}, {static_cast<std::byte*>(stream_.get()), capacity_});
  }
}

void OwnCoder::decode(const Array& output, const Window& window) {
  if (on_device_) {
    plan_.device().decode(decode_call(output, window));
  } else {
    plan_.decode(host_stream(), {output.data, output.strides.data(), window});
  }
}

uint64_t OwnCoder::stream_bytes() {
  if (!on_device_) return length_;
  const uint64_t reported = plan_.wait();
  if (std::exchange(encoding_, false)) length_ = reported;
  return length_;
}

Header OwnCoder::header(std::vector<std::byte>& head) {
  const uint64_t bytes = stream_bytes();
  return on_device_ ? api::inspect_on_device(stream_.get(), bytes, queue_, head)
                    : api::inspect(host_stream());
}

double OwnCoder::published_ratio(int index_bytes) {
  std::vector<std::byte> head;
  const Header found = header(head);
  return double(sample_count(found.shape)) * sample_bytes(found.type) /
         (double(found.payload_bytes) + 12 + double(index_bytes) * found.blocks);
}

void OwnCoder::describe_stream(Row& row) {
  std::vector<std::byte> head;
  const Header found = header(head);
  row.set("stream_codec", api::name_of(found.codec)).set("step", found.quantization.step);
  if (found.codec == Codec::ans) row.set("lapped", found.lapped ? "true" : "false");
  row.set("blocks", found.blocks).set("payload_bytes", double(found.payload_bytes));
  if (found.rank == 3 && found.codec <= Codec::octree) {
    // The port's API also keeps the length of each block's tree.
    const bool has_tree = found.codec == Codec::octree || found.codec == Codec::octree_line;
    row.set("published_ratio", published_ratio(8))
        .set("published_api_ratio", published_ratio(has_tree ? 12 : 8));
  }
  if (on_device_) row.set("scratch_bytes", double(plan_.device().scratch_bytes()));
}

void OwnCoder::describe_stages(const Array& input, const Array& output, Row& row) {
  if (!on_device_) return;
  gpu::Plan& device = plan_.device();
  add_stage_times(
      "encode_us_", [&] { return device.time_encode(encode_call(input)); }, row);
  add_stage_times(
      "decode_us_", [&] { return device.time_decode(decode_call(output, whole(output.shape))); }, row);
}

double OwnCoder::rms(const Array& input) {
  if (!on_device_) return plan_.rms({input.data, input.strides.data()});
  double value = 0;
  const gpu::Buffer result(sizeof value);
  plan_.device().measure_rms(plan_.field(input.data, input.strides.data()), result.as<double>(), queue_);
  gpu::synchronize(queue_);
  copy_bytes(&value, false, result.data(), true, sizeof value);
  return value;
}

std::vector<std::byte> OwnCoder::copy_stream() {
  std::vector<std::byte> stream(stream_bytes());
  copy_bytes(stream.data(), false, stream_.get(), on_device_, stream.size());
  return stream;
}

void OwnCoder::replace_stream(Bytes stream) {
  if (stream.size() > capacity_) throw Failure(Fault::capacity, "the stream is longer than the plan's bound");
  copy_bytes(stream_.get(), on_device_, stream.data(), false, stream.size());
  length_ = stream.size();
  encoding_ = false;
}

}  // namespace undula::experiments
