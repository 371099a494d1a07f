#include "io/flat.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "io/complex.hpp"
#include "io/refusal.hpp"
#include "io/text.hpp"

namespace undula::io {
namespace {

// Copies a file to packed native samples by halving it into boxes, so that neither the cache nor the
// resident memory grows with the file, whichever axis is fastest.
class Converter {
 public:
  Converter(const Mapping& from, const FlatLayout& layout, const Mapping& to, const Report& report)
      : from_(from), to_(to), report_(report), layout_(layout) {
    Shape& shape = layout_.shape;
    if (!layout.first_axis_fastest || shape.axes < 2) shape = {1, {sample_count(shape)}};
    size_t from_stride = layout.sample_bytes();
    size_t to_stride = from_stride;
    for (int axis = 0; axis < shape.axes; ++axis) {
      from_stride_[axis] = from_stride;
      from_stride *= shape.extent[axis];
      to_stride_[shape.axes - 1 - axis] = to_stride;
      to_stride *= shape.extent[shape.axes - 1 - axis];
    }
  }

  void run() {
    std::vector<Window> boxes = {whole(layout_.shape)};
    while (!boxes.empty()) {
      Window box = boxes.back();
      const Shape size = shape_of(box, layout_.shape.axes);
      if (sample_count(size) <= box_samples) {
        boxes.pop_back();
        copy(box, sample_count(size));
        continue;
      }
      const auto longest = std::max_element(size.extent, size.extent + size.axes) - size.extent;
      box.end[longest] = boxes.back().begin[longest] = box.begin[longest] + size.extent[longest] / 2;
      boxes.push_back(box);
    }
  }

 private:
  static constexpr uint64_t box_samples = 1 << 15;
  // A box touches far more pages than it fills.
  static constexpr size_t release_bytes = slab_bytes / 16;

  void copy(const Window& box, size_t samples) {
    const int last = layout_.shape.axes - 1;
    const size_t length = box.end[last] - box.begin[last];
    Window row = box;
    for (size_t copied = 0; copied < samples; copied += length) {
      copy_row(row.begin, length);
      for (int axis = 0; axis < last && ++row.begin[axis] == box.end[axis]; ++axis) {
        row.begin[axis] = box.begin[axis];
      }
    }
    count(samples * layout_.sample_bytes());
  }

  void copy_row(const uint64_t* position, size_t length) const {
    const std::byte* from = from_.bytes().data() + layout_.offset;
    std::byte* to = to_.writable();
    const int last = layout_.shape.axes - 1;
    for (int axis = 0; axis <= last; ++axis) {
      from += position[axis] * from_stride_[axis];
      to += position[axis] * to_stride_[axis];
    }
    const Encoding encoding = layout_.encoding;
    const SampleType type = usual_type(encoding);
    const size_t run = last == 0 ? length : 1;
    for (size_t i = 0; i < length; i += run) {
      decode_samples(from + i * from_stride_[last], encoding, run * layout_.parts(), type,
                     to + i * layout_.sample_bytes());
    }
  }

  void count(size_t bytes) {
    done_ += bytes;
    if (done_ % release_bytes >= bytes) return;
    from_.release();
    to_.release();
    if (report_) report_(double(done_) / double(to_.bytes().size()));
  }

  const Mapping& from_;
  const Mapping& to_;
  const Report& report_;
  FlatLayout layout_;
  size_t from_stride_[max_axes] = {}, to_stride_[max_axes] = {};  // bytes
  size_t done_ = 0;
};

void add_axis_of_parts(Array& array) {
  if (array.shape.axes == max_axes)
    refuse("a complex array has at most 7 axes, since its parts take one more");
  array.shape.extent[array.shape.axes++] = 2;
  check_stored_shape(array.shape);
  array.metadata.assign(bytes_of(complex_tag).begin(), bytes_of(complex_tag).end());
}

}  // namespace

void check_stored_shape(const Shape& shape) {
  try {
    sample_count(shape);
  } catch (const Failure& failure) {
    throw Failure(Fault::corrupt, failure.what());
  }
}

void check_size(const FlatLayout& layout, uint64_t file_bytes) {
  const uint64_t needed = sample_count(layout.shape) * layout.sample_bytes();
  if (layout.offset + needed == file_bytes) return;
  throw Failure(Fault::corrupt, "the shape " + shape_text(layout.shape) + " of " +
                                    dtype_name(usual_type(layout.encoding), layout.complex) + " needs " +
                                    std::to_string(needed) + " bytes, but the file has " +
                                    std::to_string(file_bytes - layout.offset) + " bytes of samples");
}

Array read_flat(Mapping file, const FlatLayout& layout, const Report& report) {
  check_size(layout, file.bytes().size());
  Array array;
  array.shape = layout.shape;
  array.type = usual_type(layout.encoding);
  array.encoding = layout.encoding;
  if (layout.complex) add_axis_of_parts(array);
  if (!layout.first_axis_fastest && !layout.encoding.big_endian &&
      layout.offset % layout.encoding.bytes == 0) {
    array.data = file.bytes().data() + layout.offset;
    array.storage = std::move(file);
    return array;
  }
  array.storage = Mapping::scratch(file.bytes().size() - layout.offset);
  array.data = array.storage.bytes().data();
  if (array.data != nullptr) Converter(file, layout, array.storage, report).run();
  return array;
}

}  // namespace undula::io
