#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/text/automata.hpp"

namespace tokendraw::detail::schema {

namespace format_patterns {

/// RFC 3339, with the true length of each month.
inline std::string date() {
  const char* fourth = "(0[48]|[2468][048]|[13579][26])";
  return concat(R"((\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30))",
                R"(|(0[13578]|1[02])-31)|(\d\d)", fourth, "|(00|", fourth, ")00)-02-29)");
}

/// RFC 3339. A leap second has to be written in UTC.
inline std::string time() {
  const char* clock = R"(([01]\d|2[0-3]):[0-5]\d)";
  return concat("(", clock, R"(:[0-5]\d(\.\d+)?([Zz]|[+-])", clock,
                R"()|23:59:60(\.\d+)?([Zz]|[+-]00:00)))");
}

inline std::string date_time() { return date() + "[Tt]" + time(); }

/// RFC 3339, appendix A.
inline std::string duration() {
  const char* clock = R"(T(\d+H(\d+M(\d+S)?)?|\d+M(\d+S)?|\d+S))";
  return concat(R"(P((\d+D|\d+M(\d+D)?|\d+Y(\d+M(\d+D)?)?)()", clock, ")?|", clock, R"(|\d+W))");
}

inline std::string ipv4() {
  const char* octet = R"((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))";
  return concat(octet, R"((\.)", octet, "){3}");
}

/// RFC 4291: eight groups, or at most seven around `::`. An IPv4 address stands for the last two.
inline std::string ipv6() {
  const char* group = "[0-9A-Fa-f]{1,4}";
  const auto groups = [&](int most) {
    return most == 0 ? "" : concat("(", group, "(:", group, "){0,", most - 1, "})?");
  };
  std::string forms = concat("(", group, ":){6}(", group, ":", group, "|", ipv4(), ")");
  for (int left = 0; left <= 7; ++left) {
    forms += left == 0 ? "|::(" : concat("|(", group, ":){", left, "}:(");
    if (left <= 5) forms += concat("(", group, ":){0,", 5 - left, "}", ipv4(), "|");
    forms += groups(7 - left) + ")";
  }
  return "(" + forms + ")";
}

/// RFC 1123.
inline std::string hostname() {
  const char* label = "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
  return concat(label, R"((\.)", label, ")*");
}

/// RFC 5321's Mailbox.
inline std::string email() {
  const char* atom = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+";
  const char* label = "[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?";
  return concat("(", atom, R"((\.)", atom, R"()*|"([ !#-\[\]-~]|\\[ -~])*")@()", label, R"((\.)",
                label, R"()*|\[()", ipv4(), "|IPv6:", ipv6(), R"()\]))");
}

inline std::string uuid() { return "[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"; }

/// RFC 3987's ucschar, as the inside of a class.
inline std::string international_chars() {
  std::string ranges;
  const auto add = [&](char32_t low, char32_t high) {
    append_utf8(ranges, low);
    ranges += '-';
    append_utf8(ranges, high);
  };
  add(0xA0, 0xD7FF);
  add(0xF900, 0xFDCF);
  add(0xFDF0, 0xFFEF);
  for (char32_t plane = 0x10000; plane < 0xE0000; plane += 0x10000) add(plane, plane + 0xFFFD);
  add(0xE1000, 0xEFFFD);
  return ranges;
}

/// RFC 3987's iprivate, likewise.
inline std::string private_chars() {
  return "\uE000-\uF8FF\U000F0000-\U000FFFFD\U00100000-\U0010FFFD";
}

/// RFC 3986, or with `international` RFC 3987.
inline std::string identifier(bool international, bool may_be_relative) {
  const std::string plain = "A-Za-z0-9._~!$&'()*+,;=\\-";
  const std::string letters = plain + (international ? international_chars() : "");
  const auto one = [&](const std::string& more) {
    return concat("([", letters, more, "]|%[0-9A-Fa-f]{2})");
  };
  const std::string host =
      concat(R"((\[()", ipv6(), R"(|[vV][0-9A-Fa-f]+\.[)", plain, R"(:]+)\]|)", one(""), "*)");
  const std::string segments = concat("(/", one(":@"), "*)*");
  const std::string rooted = concat("//(", one(":"), "*@)?", host, R"((:\d*)?)", segments, "|/(",
                                    one(":@"), "+", segments, ")?");
  std::string start =
      concat("[A-Za-z][A-Za-z0-9+.-]*:(", rooted, "|", one(":@"), "+", segments, ")?");
  if (may_be_relative) start += concat("|(", rooted, "|", one("@"), "+", segments, ")?");
  return concat("(", start, R"()(\?)", one(":@/?" + (international ? private_chars() : "")),
                "*)?(#", one(":@/?"), "*)?");
}

inline std::string uri() { return identifier(false, false); }
inline std::string uri_reference() { return identifier(false, true); }
inline std::string iri() { return identifier(true, false); }
inline std::string iri_reference() { return identifier(true, true); }

/// RFC 6570.
inline std::string uri_template() {
  const char* letter = R"((\w|%[0-9A-Fa-f]{2}))";
  const std::string variable = concat(letter, R"((\.?)", letter, R"()*(:[1-9]\d{0,3}|\*)?)");
  return concat(R"(([!#$&(-;=?-\[\]_a-z~)", international_chars(), private_chars(),
                R"(]|%[0-9A-Fa-f]{2}|\{[+#./;?&]?)", variable, "(,", variable, R"()*\})*)");
}

/// RFC 6901.
inline std::string json_pointer() { return "(/([^/~]|~[01])*)*"; }
inline std::string relative_json_pointer() {
  return concat(R"((0|[1-9]\d*)(#|)", json_pointer(), ")");
}

}  // namespace format_patterns

/// A format that JSON Schema defines.
struct StringFormat {
  std::string_view name;
  std::string (*pattern)() = nullptr;  ///< Null if we cannot enforce it.
  Count max_length = infinite;
};

inline constexpr std::array<StringFormat, 19> formats{{
    {"date-time", format_patterns::date_time},
    {"date", format_patterns::date},
    {"time", format_patterns::time},
    {"duration", format_patterns::duration},
    {"email", format_patterns::email},
    {"hostname", format_patterns::hostname, 253},
    {"ipv4", format_patterns::ipv4},
    {"ipv6", format_patterns::ipv6},
    {"uri", format_patterns::uri},
    {"uri-reference", format_patterns::uri_reference},
    {"uuid", format_patterns::uuid},
    {"iri", format_patterns::iri},
    {"iri-reference", format_patterns::iri_reference},
    {"uri-template", format_patterns::uri_template},
    {"json-pointer", format_patterns::json_pointer},
    {"relative-json-pointer", format_patterns::relative_json_pointer},
    {"idn-email"},
    {"idn-hostname"},
    {"regex"},
}};

inline const StringFormat* find_format(std::string_view name) {
  for (const StringFormat& format : formats) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

/// A constant, made on first use. `format` is one of `formats`, and has a pattern.
inline const Dfa& automaton_of(const StringFormat& format) {
  // Never freed, so that a grammar may be used while the program ends. Not `std::call_once`, which
  // on some systems hangs once its function has thrown.
  static std::array<std::atomic<std::list<Dfa>*>, formats.size()> homes{};
  std::atomic<std::list<Dfa>*>& home = homes[static_cast<std::size_t>(&format - formats.data())];
  std::list<Dfa>* known = home.load();
  if (known != nullptr) return known->front();

  auto made = std::make_unique<std::list<Dfa>>();
  Work work;
  compile_pattern(concat("^(", format.pattern(), ")$"), work, *made).value();
  made->front().is_permanent = true;
  const bool is_first = home.compare_exchange_strong(known, made.get());
  return (is_first ? made.release() : known)->front();
}

}  // namespace tokendraw::detail::schema
