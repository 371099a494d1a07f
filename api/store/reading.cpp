// Takes snapshots out of the streams. A group is decoded once, whole, and then serves each of its snapshots.
#include <algorithm>

#include "api/store/store.hpp"

namespace undula::store {
namespace {

// The window of a stream of one snapshot.
Window with_time(const Window& window, const Shape& shape) {
  Window result = {.end = {1}};
  for (int axis = 0; axis < shape.axes; ++axis) {
    require(window.begin[axis] <= window.end[axis] && window.end[axis] <= shape.extent[axis],
            "the window does not lie within a snapshot of " + shape_text(shape));
    result.begin[axis + 1] = window.begin[axis];
    result.end[axis + 1] = window.end[axis];
  }
  return result;
}

}  // namespace

// A snapshot is always read from its stream, so that it has the same bits now and later.
size_t Store::stream_of(uint64_t index) {
  require(index < size_,
          "there is no snapshot " + std::to_string(index) + " in a store of " + std::to_string(size_));
  if (index >= size_ - gathered_) end_group();
  if (budget_ || (!started_.empty() && index >= started_.front().first)) settle();
  return layers_->find(index);
}

Samples Store::decoded_stream(Coder& coder, size_t number) {
  const Shape shape = description_.stream_shape(layers_->entry(number).count);
  if (decoded_number_ == number && decoded_.coder == &coder)
    return decoded_.samples(coder, shape, description_.type);
  decoded_number_.reset();
  const Samples samples = decoded_.samples(coder, shape, description_.type);
  coder.decode(layers_->get(number, coder.on_device()), shape, whole(shape), samples);
  decoded_number_ = number;
  return samples;
}

Samples Store::decoded_snapshot(Coder& coder, size_t number, uint64_t index) {
  const uint64_t within = index - layers_->entry(number).first;
  return decoded_stream(coder, number).slab(0, within, within + 1);
}

void Store::read(uint64_t index, const Array& out, const std::optional<Window>& window) {
  const Window part = with_time(window.value_or(whole(description_.shape)), description_.shape);
  const Shape shape = shape_of(part, description_.shape.axes + 1);
  const size_t number = stream_of(index);
  if (sample_count(shape) == 0) return;
  const Samples samples = samples_of(out, shape);
  Coder& coder = coder_for(out);
  const Turn turn(*this, coder, out.queue);
  if (layers_->entry(number).count > 1) {
    coder.copy(samples, decoded_snapshot(coder, number, index).part(part));
  } else {
    coder.decode(layers_->get(number, coder.on_device()), description_.stream_shape(1), part, samples);
  }
  layers_->fetch_after(number, coder.on_device());
}

void Store::correlate_in_slabs(Coder& coder, const Stream& stream, const Samples& image, const Samples& other,
                               double weight) {
  constexpr uint64_t slab_bytes = uint64_t(64) << 20;
  const Shape& shape = image.shape;
  int axis = 0;
  while (axis + 1 < shape.axes && shape.extent[axis] == 1) ++axis;
  const uint64_t extent = shape.extent[axis];
  const uint64_t thickness =
      side * max<uint64_t>(slab_bytes / (description_.snapshot_bytes() / extent * side), 1);
  decoded_number_.reset();
  for (uint64_t begin = 0; begin < extent; begin += thickness) {
    Window window = whole(shape);
    window.begin[axis] = begin;
    window.end[axis] = min(begin + thickness, extent);
    const Samples slab = decoded_.samples(coder, shape_of(window, shape.axes), image.type);
    coder.decode(stream, shape, window, slab);
    coder.correlate(image.part(window), slab, other.part(window), weight);
  }
}

void Store::correlate(uint64_t index, const Array& other, const Array& image, double weight) {
  require(is_finite(weight), "the weight must be a finite number");
  require(other.device == image.device,
          "the image and the other field must both be on the host, or on the same GPU");
  const Samples factor = samples_of(other, description_.stream_shape(1));
  const Samples sum = samples_of(image, description_.stream_shape(1));
  const size_t number = stream_of(index);
  Coder& coder = coder_for(image);
  const Turn turn(*this, coder, image.queue);
  if (layers_->entry(number).count > 1) {
    coder.correlate(sum, decoded_snapshot(coder, number, index), factor, weight);
  } else {
    const Stream stream = layers_->get(number, coder.on_device());
    if (!coder.correlate_fused(stream, sum, factor, weight))
      correlate_in_slabs(coder, stream, sum, factor, weight);
  }
  layers_->fetch_after(number, coder.on_device());
}

}  // namespace undula::store
