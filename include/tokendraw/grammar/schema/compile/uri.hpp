#pragma once

#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>

#include "tokendraw/core/message.hpp"

// As much of URIs and JSON pointers as `$id` and `$ref` need.

namespace tokendraw::detail::schema {

/// The parts of a URI without a fragment, each with its own punctuation.
struct UriParts {
  explicit UriParts(std::string_view uri) {
    const auto take = [&uri](std::size_t size) {
      const std::string_view front = uri.substr(0, size);
      uri.remove_prefix(front.size());
      return front;
    };
    const std::size_t colon = uri.find_first_of(":/?");
    if (colon != std::string_view::npos && uri[colon] == ':') scheme = take(colon + 1);
    if (uri.starts_with("//")) authority = take(uri.find_first_of("/?", 2));
    path = take(uri.find('?'));
    query = uri;
  }

  std::string_view scheme;
  std::string_view authority;
  std::string_view path;
  std::string_view query;
};

/// "/a/./b/../c" becomes "/a/c".
inline std::string without_dot_segments(std::string_view path) {
  std::string clean = path.starts_with('/') ? "/" : "";
  const std::size_t floor = clean.size();
  for (path.remove_prefix(floor); !path.empty();) {
    const std::string_view segment = path.substr(0, path.find('/'));
    const std::string_view with_slash = path.substr(0, segment.size() + 1);
    path.remove_prefix(with_slash.size());
    if (segment == ".." && clean.size() > floor) {
      clean.pop_back();
      clean.resize(clean.rfind('/') + 1);
    } else if (segment != "." && segment != "..") {
      clean += with_slash;
    }
  }
  return clean;
}

/// RFC 3986, section 5.2. Neither has a fragment.
inline std::string resolve_uri(std::string_view base, std::string_view reference) {
  const UriParts from{base};
  const UriParts to{reference};
  if (!to.scheme.empty() || !to.authority.empty()) {
    return concat(to.scheme.empty() ? from.scheme : to.scheme, to.authority,
                  without_dot_segments(to.path), to.query);
  }
  if (to.path.empty()) {
    return concat(from.scheme, from.authority, from.path, to.query.empty() ? from.query : to.query);
  }
  std::string_view folder = from.path.substr(0, from.path.rfind('/') + 1);
  if (from.path.empty() && !from.authority.empty()) folder = "/";
  if (to.path.starts_with('/')) folder = {};
  return concat(from.scheme, from.authority, without_dot_segments(concat(folder, to.path)),
                to.query);
}

inline std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned byte = 0;
    const char* digits = text.data() + at + 1;
    if (text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      plain += static_cast<char>(byte);
      at += 2;
    } else {
      plain += text[at];
    }
  }
  return plain;
}

/// One step of a JSON pointer (RFC 6901), from a key.
inline std::string pointer_step(std::string_view key) {
  std::string step = "/";
  for (const char c : key) {
    const bool is_escaped = c == '~' || c == '/';
    step += is_escaped ? '~' : c;
    if (is_escaped) step += c == '~' ? '0' : '1';
  }
  return step;
}

/// Removes the first step of a pointer, and gives its key.
inline std::string take_pointer_step(std::string_view& pointer) {
  std::string key;
  std::size_t at = 1;
  for (; at < pointer.size() && pointer[at] != '/'; ++at) {
    const std::string_view pair = pointer.substr(at, 2);
    key += pair == "~1" ? '/' : pointer[at];
    if (pair == "~0" || pair == "~1") ++at;
  }
  pointer.remove_prefix(at);
  return key;
}

}  // namespace tokendraw::detail::schema
