#pragma once

#include <concepts>
#include <memory>
#include <utility>

namespace tokendraw::detail {

/// A stage's constant data, which all of its copies share. A move copies, so it is never empty.
template <std::move_constructible Table>
class SharedTable {
 public:
  explicit SharedTable(Table table) : table_{std::make_shared<const Table>(std::move(table))} {}
  SharedTable(const SharedTable&) = default;
  SharedTable& operator=(const SharedTable&) = default;

  const Table& operator*() const { return *table_; }
  const Table* operator->() const { return table_.get(); }

 private:
  std::shared_ptr<const Table> table_;
};

}  // namespace tokendraw::detail
