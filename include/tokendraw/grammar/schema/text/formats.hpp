#pragma once

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/text/automata.hpp"

// The formats that JSON Schema defines, but for `regex`, as patterns in which `<name>` stands for a
// rule. Each becomes an automaton when a schema first names it, and stays one for the life of the
// program.

namespace tokendraw::detail::schema {

struct StringFormat {
  [[nodiscard]] bool is_uuid_version() const { return name.starts_with("uuid") && name != "uuid"; }

  std::string_view name;
  std::string_view pattern{};  ///< Empty if we cannot enforce it.
  Count max_length = infinite;
};

inline constexpr std::array<StringFormat, 23> formats{{
    // RFC 3339, with the true length of each month. A leap second has to be written in UTC.
    {"date-time", "<date>[Tt]<time>"},
    {"date", R"((\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30))"
             R"(|(0[13578]|1[02])-31)|(\d\d<fourth>|(00|<fourth>)00)-02-29))"},
    {"time", R"((<clock>:[0-5]\d(\.\d+)?([Zz]|[+-]<clock>)|23:59:60(\.\d+)?([Zz]|[+-]00:00)))"},
    {"duration", R"(P((\d+D|\d+M(\d+D)?|\d+Y(\d+M(\d+D)?)?)(<hours>)?|<hours>|\d+W))"},
    // RFC 5321's Mailbox.
    {"email", R"((<atom>(\.<atom>)*|"([ !#-\[\]-~]|\\[ -~])*")@)"
              R"((<domain>(\.<domain>)*|\[(<ipv4>|IPv6:<ipv6>)\]))"},
    // RFC 1123.
    {"hostname", R"(<label>(\.<label>)*)", 253},
    {"ipv4", R"(<octet>(\.<octet>){3})"},
    // RFC 4291: eight groups, or at most seven around `::`. An IPv4 address stands for the last
    // two.
    {"ipv6",
     "((<h>:){6}(<h>:<h>|<ipv4>)"
     "|::((<h>:){0,5}<ipv4>|(<h>(:<h>){0,6})?)"
     "|(<h>:){1}:((<h>:){0,4}<ipv4>|(<h>(:<h>){0,5})?)"
     "|(<h>:){2}:((<h>:){0,3}<ipv4>|(<h>(:<h>){0,4})?)"
     "|(<h>:){3}:((<h>:){0,2}<ipv4>|(<h>(:<h>){0,3})?)"
     "|(<h>:){4}:((<h>:){0,1}<ipv4>|(<h>(:<h>){0,2})?)"
     "|(<h>:){5}:((<h>:){0,0}<ipv4>|(<h>(:<h>){0,1})?)"
     "|(<h>:){6}:((<h>(:<h>){0,0})?)"
     "|(<h>:){7}:())"},
    {"uuid", "[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"},
    // Pydantic's names for RFC 4122's versions.
    {"uuid1", "<uuid-head>1<uuid-tail>"},
    {"uuid2", "<uuid-head>2<uuid-tail>"},
    {"uuid3", "<uuid-head>3<uuid-tail>"},
    {"uuid4", "<uuid-head>4<uuid-tail>"},
    {"uuid5", "<uuid-head>5<uuid-tail>"},
    // RFC 3986 and RFC 3987.
    {"uri", "(<absolute>)<query>"},
    {"uri-reference", "(<absolute>|<relative>)<query>"},
    {"iri", "<uri>"},
    {"iri-reference", "<uri-reference>"},
    // RFC 6570.
    {"uri-template", R"(([!#$&(-;=?-\[\]_a-z~<ucschar><iprivate>]|<escape>)"
                     R"(|\{[+#./;?&]?<variable>(,<variable>)*\})*)"},
    // RFC 6901.
    {"json-pointer", "(/([^/~]|~[01])*)*"},
    {"relative-json-pointer", R"((0|[1-9]\d*)(#|<json-pointer>))"},
    {"idn-email"},
    {"idn-hostname"},
}};

/// The rules that are no formats themselves.
inline constexpr std::array<StringFormat, 23> format_parts{{
    {"fourth", "(0[48]|[2468][048]|[13579][26])"},
    {"clock", R"(([01]\d|2[0-3]):[0-5]\d)"},
    {"hours", R"(T(\d+H(\d+M(\d+S)?)?|\d+M(\d+S)?|\d+S))"},
    {"atom", "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"},
    {"domain", "[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?"},
    {"label", "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"},
    {"octet", R"((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))"},
    {"h", "[0-9A-Fa-f]{1,4}"},
    {"uuid-head", "[0-9A-Fa-f]{8}-[0-9A-Fa-f]{4}-"},
    {"uuid-tail", "[0-9A-Fa-f]{3}-[89ABab][0-9A-Fa-f]{3}-[0-9A-Fa-f]{12}"},
    {"absolute", "[A-Za-z][A-Za-z0-9+.-]*:(<rooted>|<pchar>+<segments>)?"},
    {"relative", "(<rooted>|([<letters>@]|<escape>)+<segments>)?"},
    {"rooted", R"(//(([<letters>:]|<escape>)*@)?<host>(:\d*)?<segments>|/(<pchar>+<segments>)?)"},
    {"host", R"((\[(<ipv6>|[vV][0-9A-Fa-f]+\.[<plain>:]+)\]|([<letters>]|<escape>)*))"},
    {"segments", "(/<pchar>*)*"},
    {"query", R"((\?([<letters>:@/?<iprivate>]|<escape>)*)?(#([<letters>:@/?]|<escape>)*)?)"},
    {"pchar", "([<letters>:@]|<escape>)"},
    {"escape", "%[0-9A-Fa-f]{2}"},
    {"variable", R"((\w|<escape>)(\.?(\w|<escape>))*(:[1-9]\d{0,3}|\*)?)"},
    // The insides of classes.
    {"letters", "<plain><ucschar>"},
    {"plain", R"(A-Za-z0-9._~!$&'()*+,;=\-)"},
    {"ucschar",
     "\u00A0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF\U00010000-\U0001FFFD"
     "\U00020000-\U0002FFFD\U00030000-\U0003FFFD\U00040000-\U0004FFFD"
     "\U00050000-\U0005FFFD\U00060000-\U0006FFFD\U00070000-\U0007FFFD"
     "\U00080000-\U0008FFFD\U00090000-\U0009FFFD\U000A0000-\U000AFFFD"
     "\U000B0000-\U000BFFFD\U000C0000-\U000CFFFD\U000D0000-\U000DFFFD"
     "\U000E1000-\U000EFFFD"},
    {"iprivate", "\uE000-\uF8FF\U000F0000-\U000FFFFD\U00100000-\U0010FFFD"},
}};

/// Null if there is none.
inline const StringFormat* find_format(std::string_view name,
                                       std::span<const StringFormat> table = formats) {
  for (const StringFormat& format : table) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

/// The pattern with its rules written out. A URI is an IRI without the characters beyond ASCII.
inline std::string spell_out(const StringFormat& format) {
  const bool is_ascii = format.name == "uri" || format.name == "uri-reference";
  std::string text{format.pattern};
  for (std::size_t at = text.find('<'); at != std::string::npos; at = text.find('<', at)) {
    const std::size_t end = text.find('>', at);
    const std::string_view name = std::string_view{text}.substr(at + 1, end - at - 1);
    const StringFormat* rule = find_format(name, format_parts);
    if (rule == nullptr) rule = find_format(name);
    const bool is_left_out = is_ascii && (name == "ucschar" || name == "iprivate");
    text.replace(at, end + 1 - at, is_left_out ? "" : rule->pattern);
  }
  return text;
}

/// What `shared` points to, or else the automaton that `make` puts into a store. It is never freed,
/// so that a grammar may be used while the program ends. Threads may race to make one, and the
/// first wins: `std::call_once` hangs on some systems once its function has thrown.
template <std::invocable<Work&, DfaStore&> Make>
const Dfa& permanent_automaton(std::atomic<const Dfa*>& shared, const Make& make) {
  const Dfa* known = shared.load();
  if (known != nullptr) return *known;

  Work work;
  DfaStore store;
  make(work, store);
  auto made = std::make_unique<Dfa>(std::move(store.front()));
  made->is_permanent = true;
  return shared.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

/// `format` is one of `formats`, and has a pattern.
inline const Dfa& automaton_of(const StringFormat& format) {
  static std::array<std::atomic<const Dfa*>, formats.size()> automata{};
  return permanent_automaton(
      automata[index(&format - formats.data())], [&](Work& work, DfaStore& store) {
        compile_pattern(concat("^(", spell_out(format), ")$"), PatternCounts::unrolled, work, store)
            .value();
      });
}

}  // namespace tokendraw::detail::schema
