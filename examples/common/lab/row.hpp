#pragma once

// A row of logits, with or without labels, from text.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/lab/cells.hpp"
#include "tokendraw/text/ascii.hpp"

namespace lab {

struct Row {
  std::vector<float> logits{};
  std::vector<std::string> labels{};  ///< One for each logit, or none.
  std::vector<std::string> notes{};   ///< What was passed over.
};

inline bool has_number(const Line& line) {
  return std::any_of(line.cells.begin(), line.cells.end(),
                     [](const Cell& cell) { return cell.number.has_value(); });
}

inline bool is_whole(const Cell& cell) {
  return cell.number && cell.text.find_first_of(".,eEnN") == std::string::npos;
}

inline td::Error not_a_number(const Line& line, const Cell& cell) {
  return fault("line ", line.place, ": \"", cell.text.substr(0, 40), "\" is not a number");
}

inline td::Error unclear_comma(const Line& line, const Cell& before, const Cell& after) {
  return fault("line ", line.place, ": \"", before.text, ",", after.text,
               "\" may be one number or two; write a decimal point, or separate with semicolons");
}

/// "4.1 3.6" or "pizza=4.1 pasta=3.6", on one line or in brackets over several.
inline td::Result<Row> read_sequence(std::span<const Line> lines) {
  Row row;
  for (const Line& line : lines) {
    const std::vector<Cell>& cells = line.cells;
    bool commas = false;
    bool spaces = false;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const bool has_next = at + 1 < cells.size();
      const bool is_label =
          !cells[at].number ||
          (has_next && (cells[at + 1].opener == '=' || cells[at + 1].opener == ':'));
      if (is_label && !has_next) return not_a_number(line, cells[at]);
      if (is_label) row.labels.push_back(cells[at++].text);
      if (!cells[at].number) return not_a_number(line, cells[at]);
      if (!row.labels.empty() && row.labels.size() != row.logits.size() + 1) {
        return fault("line ", line.place, ": \"", row.labels.back().substr(0, 40),
                     "\" is not a number, and as a label it needs one on every logit");
      }
      row.logits.push_back(*cells[at].number);
      if (at == 0 || is_label) continue;
      if (cells[at].after_gap) {
        return fault("line ", line.place, " has an empty cell before \"",
                     cells[at].text.substr(0, 40), "\"; write -inf for a masked token");
      }
      commas |= cells[at].opener == ',' && is_whole(cells[at - 1]) && is_whole(cells[at]);
      spaces |= cells[at].opener == ' ';
      if (commas && spaces) {
        const auto comma = std::find_if(cells.begin() + 1, cells.end(),
                                        [](const Cell& cell) { return cell.opener == ','; });
        return unclear_comma(line, comma[-1], *comma);
      }
    }
  }
  return row;
}

/// The words before or after a logit. Only the first may be a number: an id.
inline td::Result<std::string> label_of(const Line& line, std::span<const Cell> words) {
  std::string label;
  for (const Cell& word : words) {
    if (word.number && !word.quoted && !(label.empty() && is_whole(word))) {
      return fault("line ", line.place, " has several numbers; give one row, or one logit a line, ",
                   "with a decimal point, and quote a label that holds a number");
    }
    label += (label.empty() ? "" : " ") + word.text;
  }
  return label;
}

/// One logit a line, with its label before it or after it.
inline td::Result<Row> read_column(std::span<const Line> lines) {
  const std::vector<Cell>& first = lines[0].cells;
  // By a vote, so that a slip in the first line is reported as that.
  const auto ends_in_word = [](const Line& line) { return !line.cells.back().number; };
  const bool logit_first =
      first.front().number &&
      2 * std::count_if(lines.begin(), lines.end(), ends_in_word) > std::ssize(lines);
  const auto separator = [logit_first](std::span<const Cell> cells) {
    return cells.size() == 1 ? '\0' : (logit_first ? cells[1] : cells.back()).opener;
  };
  Row row;
  for (const Line& line : lines) {
    const std::span<const Cell> cells = line.cells;
    const Cell& logit = logit_first ? cells.front() : cells.back();
    if (!logit.number) return not_a_number(line, logit);
    if (cells.size() > 1 && logit.opener == ',' && !logit.quoted && is_whole(logit) &&
        is_whole(cells[cells.size() - 2])) {
      return unclear_comma(line, cells[cells.size() - 2], logit);
    }
    if (separator(cells) != separator(first))
      return fault("line ", line.place, " is not laid out as line ", lines[0].place, " is");
    const td::Result<std::string> label =
        label_of(line, cells.subspan(logit_first ? 1 : 0, cells.size() - 1));
    if (!label) return label.error();
    if (cells.size() > 1) row.labels.push_back(*label);
    row.logits.push_back(*logit.number);
  }
  return row;
}

/// How many lines are titles or headings: those without a number, and all up to a heading "logit".
inline td::Result<std::size_t> count_headings(std::span<const Line> lines) {
  const auto names_logits = [](const Cell& cell) {
    const std::string text = td::detail::lower_case(cell.text);
    return text == "logit" || text == "logits";
  };
  std::size_t count = 0;
  for (std::size_t at = 0; at < std::min<std::size_t>(lines.size(), 4); ++at) {
    const Line& line = lines[at];
    if (has_number(line)) continue;
    if (count == 0 || count == at) {
      if (std::any_of(line.cells.begin(), line.cells.end(), names_logits)) return at + 1;
    }
    if (count == at) ++count;
  }
  // A slip in the first number must not pass for a heading.
  for (const Line& line : lines.first(count)) {
    const Cell& last = line.cells.back();
    if (last.text.find_first_of("+-.0123456789") == 0) return not_a_number(line, last);
  }
  return count;
}

/// What Python prints around a list: "tensor([...], dtype=...)". Empty if it is no such list.
inline std::string_view bracketed(std::string_view text) {
  const std::size_t open = text.find_first_not_of(" \t\r\nabcdefghijklmnopqrstuvwxyz.(");
  if (open == std::string_view::npos || (text[open] != '[' && text[open] != '{')) return {};
  const std::size_t close = text.find_last_of("]}");
  if (close == std::string_view::npos || close < open) return {};
  const std::string_view tail = text.substr(close + 1);
  const bool ends =
      tail.find_first_not_of(" \t\r\n") == std::string_view::npos ||
      (text.substr(0, open).ends_with('(') && tail.find(')') != std::string_view::npos);
  return ends ? text.substr(0, close + 1) : std::string_view{};
}

inline td::Result<Row> read_list(std::string list) {
  list.replace(0, list.find_first_of("[{"), "");
  if (list[0] == '[' && list.find('[', list.find(']')) != std::string::npos)
    return fault("the list has several rows; give one, or save them as .npy and pick one by --row");
  std::replace(list.begin(), list.end(), '\t', ' ');
  return read_sequence(lines_of(list));
}

/// Takes the heading for the labels of a row that has none, unless it is a title.
inline td::Status label_from(const Line& heading, Row& row) {
  const std::vector<Cell>& cells = heading.cells;
  if (cells.size() == row.logits.size()) {
    for (const Cell& cell : cells) row.labels.push_back(cell.text);
  } else if (cells.size() > row.logits.size() || cells.back().opener != ' ') {
    return fault("line ", heading.place, " has ", cells.size(), " labels for ", row.logits.size(),
                 " logits");
  }
  return {};
}

/// Without labels, a line that has lost its logit shifts the ids of all after it.
inline void note_empty_line(std::span<const Line> lines, Row& row) {
  const auto apart = [](const Line& a, const Line& b) { return b.place != a.place + 1; };
  if (const auto gap = std::adjacent_find(lines.begin(), lines.end(), apart); gap != lines.end())
    row.notes.push_back(
        td::detail::concat("line ", gap->place + 1, " has no logit, and is no token"));
}

inline td::Result<Row> read_lines(std::span<const Line> all) {
  if (all.size() == 1) return read_sequence(all);
  const td::Result<std::size_t> headings = count_headings(all);
  if (!headings) return headings.error();
  const std::span<const Line> lines = all.subspan(*headings);
  if (lines.empty()) return Row{};
  td::Result<Row> row = lines.size() == 1 ? read_sequence(lines) : read_column(lines);
  if (!row) return row;

  if (row->labels.empty() && lines.size() == 1) {
    if (const td::Status fits = label_from(all[*headings - 1], *row); !fits) return fits.error();
    if (!row->labels.empty()) return row;
  } else if (row->labels.empty()) {
    note_empty_line(all.subspan(*headings == 0 ? 0 : *headings - 1), *row);
  }
  if (*headings > 0) {
    row->notes.push_back(
        td::detail::concat("the logits start at line ", lines[0].place, ", after a heading"));
  }
  return row;
}

/// A spreadsheet may end in its total. "Total" is a token too, so the sum decides.
inline void drop_total(Row& row) {
  if (row.labels.size() < 3) return;
  const std::string label = row.labels.back();
  constexpr std::array<std::string_view, 6> summaries{"total", "totals",  "grand total",
                                                      "sum",   "average", "mean"};
  if (std::find(summaries.begin(), summaries.end(), td::detail::lower_case(label)) ==
      summaries.end())
    return;
  double sum = 0;
  double size = 0;
  for (const double logit : std::span{row.logits}.first(row.logits.size() - 1)) {
    sum += logit;
    size += std::abs(logit);
  }
  // The cells may show fewer digits than were summed.
  const bool is_sum = std::isfinite(size) && std::abs(row.logits.back() - sum) <= 0.005 * size;
  row.notes.push_back(
      td::detail::concat('"', label,
                         is_sum ? "\" is the sum of the others, and is left out"
                                : "\" is read as a token: it is not the sum of the others"));
  if (!is_sum) return;
  row.logits.pop_back();
  row.labels.pop_back();
}

inline td::Result<Row> parse_row(std::string_view bytes) {
  const std::string text = to_utf8(bytes);
  const std::string_view list = bracketed(text);
  td::Result<Row> row = list.empty() ? read_lines(lines_of(text)) : read_list(std::string{list});
  if (row && row->logits.empty()) return fault("there are no logits");
  if (row) drop_total(*row);
  return row;
}

}  // namespace lab
