// Stacks that can be switched between. Boost.Context's lowest level is used, because its fiber class does not
// tell AddressSanitizer of a switch.
#pragma once

#include <sys/mman.h>

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <new>

#if __has_include(<sanitizer/common_interface_defs.h>) && defined(__SANITIZE_ADDRESS__)
#include <sanitizer/common_interface_defs.h>
#define UNDULA_ANNOTATE(call) call
#else
#define UNDULA_ANNOTATE(call)
#endif

namespace undula::gpu::emulator {

// A default one stands for the stack of the thread that calls.
class Fiber {
 public:
  // Gives the fiber a stack for good, on which `Body` starts at the first switch and never returns.
  template <void (*Body)()>
  void create(int index) {
    constexpr size_t guard_bytes = size_t(64) << 10, stack_bytes = size_t(512) << 10;
    void* memory = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, guard_bytes, PROT_NONE) != 0) throw std::bad_alloc();
    char* bottom = static_cast<char*>(memory) + guard_bytes;
    bottom_ = bottom;
    // Stacks of one size would all have their tops in the same cache sets.
    bytes_ = stack_bytes - size_t(index % 128) * 448;
    context_ = boost::context::detail::make_fcontext(bottom + bytes_, bytes_, [](Transfer from) {
      arrive(from, nullptr);
      Body();
    });
  }

  bool created() const { return bottom_ != nullptr; }

  // Called on this fiber. Returns when some fiber switches back.
  void switch_to(Fiber& next) {
    void* fake_stack = nullptr;
    UNDULA_ANNOTATE(__sanitizer_start_switch_fiber(&fake_stack, next.bottom_, next.bytes_));
    const Transfer from = boost::context::detail::jump_fcontext(next.context_, this);
    arrive(from, fake_stack);
  }

 private:
  using Transfer = boost::context::detail::transfer_t;

  static void arrive(Transfer from, [[maybe_unused]] void* fake_stack) {
    auto* previous = static_cast<Fiber*>(from.data);
    previous->context_ = from.fctx;
    UNDULA_ANNOTATE(__sanitizer_finish_switch_fiber(fake_stack, &previous->bottom_, &previous->bytes_));
  }

  boost::context::detail::fcontext_t context_ = nullptr;
  const void* bottom_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace undula::gpu::emulator
