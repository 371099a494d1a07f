// An array as a strided part of a larger one, whose other samples must stay as they are.
#pragma once

#include "tests/reliability/backends.hpp"

namespace undula::reliability {

struct View {
  Shape shape;
  api::Strides strides;
  int64_t origin;
  size_t room;  // samples of the larger array

  // `order` lists the axes, fastest first, and each leaves `gap` samples unused. Bit i of `reversed` turns
  // axis i round.
  static View of(const Shape& shape, const std::vector<int>& order, int64_t gap, unsigned reversed = 0,
                 int64_t spacing = 1) {
    View view = {shape, {}, 1, 0};
    int64_t stride = spacing;
    for (const int axis : order) {
      const auto extent = int64_t(shape.extent[axis]);
      const bool backwards = (reversed >> axis & 1) != 0 && extent > 0;
      view.strides[axis] = backwards ? -stride : stride;
      view.origin += backwards ? (extent - 1) * stride : 0;
      stride *= extent + (extent > 1 ? gap : 0);
    }
    view.room = stride + 2;
    return view;
  }

  // Around the samples lie NaNs, which would send a block to its raw form if an encoder read one.
  template <class Sample>
  std::vector<Sample> holding(const std::vector<Sample>& packed) const {
    std::vector<Sample> all(room, Sample(NAN));
    api::copy_array(shape, type_of<Sample>, &all[origin], strides.data(), packed.data(), nullptr);
    return all;
  }
};

// Encodes into a buffer of just the right size, and must leave the input and the bytes after it alone.
template <class Sample>
void expect_encodes_to(const Stream& expected, api::Plan& plan, const View& view,
                       const std::vector<Sample>& packed) {
  const std::vector<Sample> all = view.holding(packed);
  Resident array(plan.backend(), all);
  Stream guarded(expected.size() + 64, std::byte(0x5A));
  Resident buffer(plan.backend(), guarded);
  const api::Input input = {.data = array.data() + view.origin, .strides = view.strides.data()};
  EXPECT_EQ(plan.encode(input, std::span(buffer.data(), expected.size())), expected.size());
  std::ranges::copy(expected, guarded.begin());
  EXPECT_TRUE(buffer.values() == guarded) << "the stream differs, or its buffer was overrun";
  EXPECT_TRUE(same_bits(array.values(), all)) << "the input changed";
}

template <class Sample>
void expect_decodes_to(const std::vector<Sample>& expected, api::Plan& plan, const View& view,
                       const Stream& stream, const std::optional<Window>& window = {}) {
  Resident array(plan.backend(), view.holding(std::vector<Sample>(expected.size(), -77)));
  Resident source(plan.backend(), stream);
  plan.decode(Bytes(source.data(), stream.size()),
              {.data = array.data() + view.origin, .strides = view.strides.data(), .window = window});
  EXPECT_TRUE(same_bits(array.values(), view.holding(expected)))
      << "the samples or their surroundings differ";
}

}  // namespace undula::reliability
