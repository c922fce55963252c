#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tokendraw::detail::schema {

/// A sorted set of texts whose copies share their memory, so that each step of a parser can keep
/// its own. It is a treap: a search tree that is also a heap by the texts' hashes, which balances
/// it. An insertion copies the path to its place, of logarithmic length, and changes no old node.
class TextSet {
 public:
  [[nodiscard]] bool empty() const { return !root_; }

  /// No member has more bytes.
  [[nodiscard]] std::size_t longest() const { return longest_; }

  /// Sets that are alive at once and have the same identity have the same members.
  [[nodiscard]] const void* identity() const { return root_.get(); }

  /// The least member that is not below `text`, or null.
  [[nodiscard]] const std::string* lower_bound(std::string_view text) const {
    const std::string* found = nullptr;
    for (const TreapNode* node = root_.get(); node != nullptr;) {
      const bool is_below = node->text < text;
      if (!is_below) found = &node->text;
      node = is_below ? node->right.get() : node->left.get();
    }
    return found;
  }

  [[nodiscard]] bool contains(std::string_view text) const {
    const std::string* found = lower_bound(text);
    return found != nullptr && *found == text;
  }

  void insert(std::string_view text) {
    root_ = with(root_.get(), text, std::hash<std::string_view>{}(text));
    longest_ = (std::max)(longest_, text.size());
  }

  [[nodiscard]] TextSet without(std::string_view text) const {
    TextSet rest = *this;
    rest.root_ = without(root_, text);
    return rest;
  }

  /// Appends views of the members that begin with `first`, which last as long as this set.
  void list(char first, std::vector<std::string_view>& out) const { list(root_.get(), first, out); }

  /// Appends the members in order.
  void write(std::string& out) const { write(root_.get(), out); }

 private:
  struct TreapNode {
    std::string text;
    std::size_t priority = 0;
    std::shared_ptr<TreapNode> left;
    std::shared_ptr<TreapNode> right;
  };

  /// The tree with `text` in it. Its top is new, so the caller may still rotate it.
  static std::shared_ptr<TreapNode> with(const TreapNode* node, std::string_view text,
                                         std::size_t priority) {
    if (node == nullptr)
      return std::make_shared<TreapNode>(TreapNode{std::string{text}, priority, {}, {}});
    auto top = std::make_shared<TreapNode>(TreapNode{*node});
    if (text == top->text) return top;
    const bool goes_left = text < top->text;
    std::shared_ptr<TreapNode>& side = goes_left ? top->left : top->right;
    side = with(side.get(), text, priority);
    if (side->priority <= top->priority) return top;
    std::shared_ptr<TreapNode> risen = std::move(side);
    std::shared_ptr<TreapNode>& inner = goes_left ? risen->right : risen->left;
    side = std::exchange(inner, top);
    return risen;
  }

  using Tree = std::shared_ptr<TreapNode>;

  static Tree without(const Tree& node, std::string_view text) {
    if (!node) return node;
    if (text == node->text) return joined(node->left, node->right);
    auto top = std::make_shared<TreapNode>(*node);
    Tree& side = text < top->text ? top->left : top->right;
    side = without(side, text);
    return top;
  }

  /// All of `low` is below all of `high`.
  static Tree joined(const Tree& low, const Tree& high) {
    if (!low || !high) return low ? low : high;
    const bool low_is_top = low->priority > high->priority;
    auto top = std::make_shared<TreapNode>(low_is_top ? *low : *high);
    if (low_is_top) top->right = joined(low->right, high);
    if (!low_is_top) top->left = joined(low, high->left);
    return top;
  }

  static void list(const TreapNode* node, char first, std::vector<std::string_view>& out) {
    for (; node != nullptr; node = node->right.get()) {
      if (node->text[0] >= first) list(node->left.get(), first, out);
      if (node->text[0] > first) return;
      if (node->text[0] == first) out.emplace_back(node->text);
    }
  }

  static void write(const TreapNode* node, std::string& out) {
    for (; node != nullptr; node = node->right.get()) {
      write(node->left.get(), out);
      out += node->text;
    }
  }

  std::shared_ptr<TreapNode> root_;
  std::size_t longest_ = 0;
};

}  // namespace tokendraw::detail::schema
