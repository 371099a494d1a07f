// The snapshot store. Threads take turns at it, without the GIL.
#include "api/store/store.hpp"

#include "bindings/python/support.hpp"

namespace undula::python {
namespace {

using Limit = std::optional<uint64_t>;

class Store {
 public:
  Store(const Extents& shape, const std::string& type, const store::Request& request) {
    const Unlocked unlocked;
    store_.emplace(shape_from(shape), api::parse_sample_type(type), request);
    description_ = store_->description();
  }

  explicit Store(const store::Request& request) {
    const Unlocked unlocked;
    store_.emplace(request);
    description_ = store_->description();
    size_ = store_->size();
  }

  Extents shape() const { return extents_of(description_.shape); }
  const char* type() const { return api::name_of(description_.type).data(); }
  uint64_t size() const { return size_; }

  uint64_t bytes() {
    const Unlocked unlocked;
    const std::scoped_lock lock(mutex_);
    return store_ ? store_->bytes() : bytes_at_close_;
  }

  void append(const Source& snapshot, double rms, uintptr_t queue) {
    const Samples samples = checked(snapshot, "the snapshot");
    run([&] { store_->append(array_of(samples, queue), rms); });
  }

  void read(uint64_t index, nb::handle out, const Extents& begin, const Extents& end, uintptr_t queue) {
    const Window window = window_from(begin, end);
    const Shape shape = shape_of(window, description_.shape.axes);
    const Source target = writable(out, "out");
    Samples samples(target);
    samples.take_unit_axes_of(shape);
    samples.require(shape, description_.type, false, "out", "what is read has");
    run([&] { store_->read(index, array_of(samples, queue), window); });
  }

  void correlate(uint64_t index, const Source& other, nb::handle image, double weight, uintptr_t queue) {
    const Source target = writable(image, "the image");
    const Samples factor = checked(other, "other"), sum = checked(target, "the image");
    run([&] { store_->correlate(index, array_of(factor, queue), array_of(sum, queue), weight); });
  }

  void flush() {
    run([&] { store_->flush(); });
  }

  // If closing fails, the store stays open, so that nothing is lost.
  void close() {
    const Unlocked unlocked;
    const std::scoped_lock lock(mutex_);
    if (!store_) return;
    store_->flush();
    bytes_at_close_ = store_->bytes();
    store_.reset();
  }

 private:
  Samples checked(const Source& array, const char* name) const {
    const Samples samples(array);
    samples.require(description_.shape, description_.type, false, name, "the store is for");
    return samples;
  }

  static store::Array array_of(const Samples& samples, uintptr_t queue) {
    return {samples.data, samples.strides.data(), samples.device, reinterpret_cast<gpu::Queue>(queue)};
  }

  // A store that has no room raises MemoryError.
  template <class Work>
  void run(const Work& work) {
    const Unlocked unlocked;
    const std::scoped_lock lock(mutex_);
    require(store_.has_value(), "the store is closed");
    try {
      work();
    } catch (const Failure& failure) {
      size_ = store_->size();
      throw Failure(failure.fault() == Fault::capacity ? Fault::memory : failure.fault(), failure.what());
    }
    size_ = store_->size();
  }

  std::mutex mutex_;
  std::optional<store::Store> store_;
  store::Description description_ = {};
  std::atomic<uint64_t> size_ = 0;
  uint64_t bytes_at_close_ = 0;
};

store::Request request_from(const api::Options& options, const nb::bytes& path, Limit memory,
                            Limit device_memory) {
  return {.coding = options,
          .path = {path.c_str(), path.size()},
          .memory = memory,
          .device_memory = device_memory};
}

}  // namespace

void define_store(nb::module_& module) {
  using nb::arg;
  nb::class_<store::Request>(module, "StoreRequest")
      .def(nb::new_(&request_from), arg(), arg(), arg().none(), arg().none())
      .def_rw("has_quality", &store::Request::has_quality)
      .def_rw("budget", &store::Request::budget)
      .def_rw("count", &store::Request::count)
      .def_rw("group", &store::Request::group);
  nb::class_<Store>(module, "Store")
      .def(nb::init<const Extents&, const std::string&, const store::Request&>())
      .def(nb::init<const store::Request&>())
      .def_prop_ro("shape", &Store::shape)
      .def_prop_ro("type", &Store::type)
      .def("size", &Store::size)
      .def("bytes", &Store::bytes)
      .def("append", &Store::append, arg().noconvert(), arg(), arg())
      .def("read", &Store::read)
      .def("correlate", &Store::correlate, arg(), arg().noconvert(), arg(), arg(), arg())
      .def("flush", &Store::flush)
      .def("close", &Store::close);
}

}  // namespace undula::python
