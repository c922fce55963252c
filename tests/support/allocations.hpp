#pragma once

// Watches the global operator new. A program that includes this also compiles allocations.cpp.

#include <cstddef>
#include <functional>

namespace support {

/// The bytes that this thread asks for during `work`.
std::size_t bytes_allocated_by(const std::function<void()>& work);

/// Runs `work`, in which this thread's allocation of that index throws `std::bad_alloc`. Gives
/// whether the exception came out of `work`, so this loop fails each allocation in turn:
///
///     for (std::size_t index = 0; fails_at_allocation(index, work); ++index) check_unchanged();
///
/// Throws `std::logic_error` if `work` swallowed the failure.
bool fails_at_allocation(std::size_t index, const std::function<void()>& work);

}  // namespace support
