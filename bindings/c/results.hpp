#pragma once

// Gives the library's results C's types: lent by an object, or copied to a buffer.

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "arguments.hpp"
#include "tokendraw/sampler/logprobs.hpp"

namespace tokendraw::detail::c {

inline tokendraw_text lend(std::string_view text) {
  return {text.empty() ? "" : text.data(), text.size()};
}

/// Makes `views` show `items`. With the same items as before it keeps its memory, so that asking
/// twice does not spoil the first answer.
template <class View, class Items, class Convert>
void show(std::vector<View>& views, const Items& items, const Convert& convert) {
  views.resize(items.size());
  std::ranges::transform(items, views.begin(), convert);
}

inline std::vector<tokendraw_text> lend_each(std::span<const std::string> texts) {
  std::vector<tokendraw_text> views;
  show(views, texts, lend);
  return views;
}

template <class T>
void lend_array(const std::vector<T>& items, const T** first, std::size_t* count) {
  required(first, "the place for the array");
  required(count, "count") = items.size();
  *first = items.data();
}

class LentLogprobs {
 public:
  const tokendraw_logprobs* of(const Logprobs& logprobs) {
    show(alternatives_, logprobs.alternatives, [](const TokenLogprob& other) {
      return tokendraw_alternative{other.id, other.logprob};
    });
    view_ = {logprobs.chosen, logprobs.rank, alternatives_.data(), alternatives_.size()};
    return &view_;
  }

 private:
  std::vector<tokendraw_alternative> alternatives_;
  tokendraw_logprobs view_{};
};

inline void fill_buffer(tokendraw_buffer* out, std::string_view text) {
  tokendraw_buffer& buffer = required(out, "out");
  buffer = {new char[text.size() + 1], text.size()};
  *std::ranges::copy(text, buffer.data).out = '\0';
}

inline void fill_buffer(tokendraw_buffer* out, std::span<const std::byte> bytes) {
  fill_buffer(out, std::string_view{reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace tokendraw::detail::c
