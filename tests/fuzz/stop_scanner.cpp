// The input is two stop strings and a text, with a newline after each stop string.

#include "tokendraw/text/stop_scanner.hpp"
#include "tokendraw/text/utf8.hpp"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace td = tokendraw;

namespace {

std::string streamed(td::StopScanner& scanner, std::string_view text, std::size_t piece) {
  std::string all;
  for (std::size_t at = 0; at < text.size(); at += piece) {
    const std::string released = scanner.push(text.substr(at, piece));
    if (!td::detail::is_valid_utf8(released)) std::abort();
    all += released;
  }
  return all + scanner.flush();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view text{reinterpret_cast<const char*>(data), size};
  std::vector<std::string> stops;
  while (stops.size() < 2 && text.find('\n') != std::string_view::npos)
    text.remove_prefix(stops.emplace_back(text.substr(0, text.find('\n'))).size() + 1);
  if (!td::StopScanner::check(stops)) return 0;

  td::StopScanner plain;
  const std::string whole = streamed(plain, text, size + 1);
  if (td::detail::is_valid_utf8(text) && whole != text) std::abort();
  std::size_t start = whole.size();
  std::size_t end = std::string::npos;
  for (const std::string& stop : stops) {
    const std::size_t at = whole.find(stop);
    if (at == std::string::npos || std::pair{at + stop.size(), at} > std::pair{end, start})
      continue;
    start = at;
    end = at + stop.size();
  }
  for (const std::size_t piece : {1U, 3U, 4096U}) {
    td::StopScanner scanner{stops};
    if (streamed(scanner, text, piece) != whole.substr(0, start)) std::abort();
    if (scanner.stopped() != (end != std::string::npos)) std::abort();
  }
  return 0;
}
