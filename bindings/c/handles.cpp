#include "handles.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace tokendraw::detail::c {
namespace {

// Handles look like aligned addresses past the first pages, since some runtimes check that.
constexpr std::uintptr_t first_handle = 1 << 16;
constexpr std::uintptr_t handle_step = 8;
std::atomic<std::uintptr_t> next_handle{first_handle};

struct TableEntry {
  /// With its bits inverted, so that a leak checker still reports an object that is never freed.
  std::uintptr_t hidden_address;
  std::string_view kind;

  [[nodiscard]] Object* object() const { return std::bit_cast<Object*>(~hidden_address); }
};

/// The table is in parts, so that threads with handles of their own seldom share a lock.
struct TablePart {
  std::mutex mutex;
  std::unordered_map<std::uintptr_t, TableEntry> entries;

  /// Needs the lock.
  [[nodiscard]] Object* find(std::uintptr_t handle, std::string_view kind) const {
    if (handle == 0) throw Refusal{TOKENDRAW_NULL_ARGUMENT, "the ", kind, " is null"};
    const auto found = entries.find(handle);
    if (found == entries.end())
      throw Refusal{TOKENDRAW_STALE_HANDLE, "the ", kind, " has been freed, or never was a handle"};
    const TableEntry& entry = found->second;
    if (entry.kind != kind)
      throw Refusal{TOKENDRAW_WRONG_HANDLE, "a ", entry.kind, " was given in place of a ", kind};
    return entry.object();
  }
};

TablePart& part_for(std::uintptr_t handle) {
  constexpr std::size_t part_count = 251;
  // Never destroyed: an engine's own static destructors may still free handles.
  static auto& parts = *new std::array<TablePart, part_count>;
  return parts[handle / handle_step % part_count];
}

}  // namespace

void* add_object(std::unique_ptr<Object> object, std::string_view kind) {
  const TableEntry entry{~std::bit_cast<std::uintptr_t>(object.get()), kind};
  // With 32-bit pointers the numbers can wrap around, and meet one that is still in use.
  while (true) {
    const std::uintptr_t handle = next_handle.fetch_add(handle_step, std::memory_order_relaxed);
    TablePart& part = part_for(handle);
    const std::lock_guard<std::mutex> lock{part.mutex};
    if (handle < first_handle || !part.entries.try_emplace(handle, entry).second) continue;
    // NOLINTNEXTLINE(bugprone-unused-return-value): the table owns it now.
    static_cast<void>(object.release());
    return std::bit_cast<void*>(handle);
  }
}

Object& find_object(const void* handle, std::string_view kind) {
  const auto number = std::bit_cast<std::uintptr_t>(handle);
  TablePart& part = part_for(number);
  const std::lock_guard<std::mutex> lock{part.mutex};
  return *part.find(number, kind);
}

void free_object(const void* handle, std::string_view kind) {
  const auto number = std::bit_cast<std::uintptr_t>(handle);
  TablePart& part = part_for(number);
  std::unique_ptr<Object> object;  // It is destroyed after the lock is given up.
  const std::lock_guard<std::mutex> lock{part.mutex};
  object.reset(part.find(number, kind));
  part.entries.erase(number);
}

}  // namespace tokendraw::detail::c
