#include "support/allocations.hpp"

#include <cstdlib>
#include <limits>
#include <new>
#include <stdexcept>

namespace {

constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

thread_local std::size_t allocated_bytes = 0;
thread_local std::size_t allocations = 0;
thread_local std::size_t failing_allocation = never;

}  // namespace

// Every form that the programs use is replaced, so that each allocation is freed as it was made.
// The nothrow form is never made to fail: std::stable_sort does without its buffer.
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  allocated_bytes += size;
  return std::malloc(size + 1);
}
void* operator new(std::size_t size) {
  if (allocations++ == failing_allocation) throw std::bad_alloc{};
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc{};
}
void* operator new[](std::size_t size) { return operator new(size); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

std::size_t support::bytes_allocated_by(const std::function<void()>& work) {
  const std::size_t before = allocated_bytes;
  work();
  return allocated_bytes - before;
}

bool support::fails_at_allocation(std::size_t index, const std::function<void()>& work) {
  struct Disarm {
    ~Disarm() { failing_allocation = never; }
  };
  const std::size_t failing = allocations + index;
  try {
    const Disarm disarm;
    failing_allocation = failing;
    work();
  } catch (const std::bad_alloc&) {
    return true;
  }
  if (allocations > failing) throw std::logic_error{"a failed allocation went unreported"};
  return false;
}
