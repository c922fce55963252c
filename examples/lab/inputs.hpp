#pragma once

// The row and the config that the options name.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "common/npy.hpp"
#include "lab/options.hpp"
#include "lab/row.hpp"
#include "tokendraw/config.hpp"
#include "tokendraw/config/plan.hpp"
#include "tokendraw/config/settings.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

namespace lab {

using td::detail::Json;

inline constexpr std::size_t max_text_bytes = 16 << 20;
inline constexpr std::size_t max_file_bytes = 1 << 30;

inline td::Result<std::string> read_file(const std::string& path) {
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::istream& in = path == "-" ? std::cin : file;
  // A file that is too long is refused at its first chunk; a pipe tells no size.
  std::error_code no_size;
  std::uintmax_t size = std::filesystem::file_size(path, no_size);
  if (no_size || path == "-") size = 0;
  std::string bytes;
  for (std::string chunk(1 << 16, '\0'); in;) {
    in.read(chunk.data(), std::ssize(chunk));
    bytes.append(chunk, 0, static_cast<std::size_t>(in.gcount()));
    const std::size_t most =
        bytes.starts_with(common::npy::magic) ? max_file_bytes : max_text_bytes;
    if (std::max<std::uintmax_t>(size, bytes.size()) > most)
      return fault(path, ": longer than ", most >> 20U, " MiB");
    if (size > bytes.capacity()) bytes.reserve(static_cast<std::size_t>(size));
  }
  if (!in.eof()) return fault(path, ": the file cannot be read");
  return bytes;
}

inline td::Result<Row> row_in_text(const std::string& text, td::Count index) {
  return index == 0 ? parse_row(text) : fault("--row is for a .npy file");
}

inline td::Result<Row> row_in_file(const std::string& bytes, td::Count index) {
  if (!bytes.starts_with(common::npy::magic)) return row_in_text(bytes, index);
  const td::Result<common::Matrix> matrix = common::parse_npy(bytes);
  if (!matrix) return matrix.error();
  if (std::cmp_greater_equal(index, matrix->rows))
    return fault("--row is ", index, ", but the file has ", matrix->rows, " rows");
  const auto logits = matrix->row(static_cast<std::size_t>(index));
  Row row{{logits.begin(), logits.end()}};
  if (matrix->rows > 1)
    row.notes.push_back(td::detail::concat("row ", index, " of ", matrix->rows));
  return row;
}

inline td::Result<Row> load_logits(const Options& options) {
  if (options.row.empty()) return fault("no logits are given; see --help");
  std::string typed;
  for (const std::string& word : options.row) typed += word + " ";
  td::Result<Row> row = row_in_text(typed, options.row_index);
  std::error_code unreadable;
  const std::string& path = options.row[0];
  const bool is_file = std::filesystem::exists(path, unreadable) ||
                       (!row && path.find_first_of(" ,;=") == std::string::npos);
  if (options.row.size() > 1 || !is_file) return row;
  const td::Result<std::string> bytes = read_file(path);
  if (!bytes) return bytes.error();
  row = row_in_file(*bytes, options.row_index);
  return row ? row : fault(path, ": ", row.error().what());
}

inline td::Result<Row> load_row(const Options& options) {
  td::Result<Row> row = load_logits(options);
  if (!row || (!options.labels && !options.labels_file)) return row;
  const td::Result<std::string> bytes =
      options.labels_file ? read_file(*options.labels_file) : *options.labels;
  if (!bytes) return bytes.error();
  std::string text = to_utf8(*bytes);
  replace_all(text, "\r\n", "\n");
  replace_all(text, options.labels_file ? "\r" : ",", "\n");
  row->labels.clear();
  for (std::size_t at = 0; at < text.size(); at += row->labels.back().size() + 1)
    row->labels.push_back(text.substr(at, text.find('\n', at) - at));
  while (row->labels.size() > row->logits.size() && row->labels.back().empty())
    row->labels.pop_back();
  if (row->labels.size() == row->logits.size()) return row;
  return fault("there are ", row->labels.size(), " labels for ", row->logits.size(), " logits");
}

/// JSON as it stands; or a number as people type it, a word, or a list of those with commas.
inline Json value_of(const std::string& text) {
  if (td::Result<Json> json = td::detail::parse_json(text)) return std::move(*json);
  if (text.find(',') != std::string::npos && text.find_first_of("[{") == std::string::npos) {
    Json list = Json::array();
    for (const Cell& cell : cells_of(text, false)) list.push(value_of(cell.text));
    return list;
  }
  const std::optional<double> number = Json::number_from_text(text).to_double();
  const bool plain = text.find_first_not_of("-.0123456789") == std::string::npos &&
                     std::count(text.begin(), text.end(), '.') <= 1 && text.rfind('-') + 1 <= 1;
  return number && plain ? Json::number(*number) : Json::string(text);
}

/// The settings as a native config.
inline td::Result<Json> json_of(const std::vector<Setting>& settings) {
  Json json = Json::object();
  for (const auto& [name, text] : settings) {
    if (json.find(name) != nullptr) return fault("--", name, " is given twice");
    Json value = value_of(text);
    if (name == "order" && value.is_string()) {
      json.add(name, Json::array()).push(std::move(value));
    } else {
      json.add(name, std::move(value));
    }
  }
  return json;
}

/// Deals the places of the flagged stages out again, in the order of the flags.
inline void follow_flags(const Json& flags, std::vector<td::StageKind>& order) {
  namespace configs = td::detail::configs;
  std::vector<td::StageKind> flagged;
  for (const auto& flag : flags.members()) {
    const configs::Setting* setting = configs::find_setting(flag.key);
    if (setting != nullptr && setting->stage && !configs::lists(flagged, *setting->stage))
      flagged.push_back(*setting->stage);
  }
  auto next = flagged.begin();
  for (td::StageKind& kind : order) {
    if (configs::lists(flagged, kind)) kind = *next++;
  }
}

/// As a native config, `base` hands on its dialect's defaults and order too.
inline td::Result<td::Config> lay_flags_over(td::Config base, const std::string& flags) {
  namespace configs = td::detail::configs;
  if (configs::runs_mirostat_alone(base)) base = configs::settled(base);
  base.dialect = td::Dialect::native;
  td::Result<td::Config> config = td::Config::try_parse(flags, td::Dialect::native, base);
  if (!config) return config;
  for (const std::string& note : base.notes) {
    if (config->greedy || !note.ends_with("greedy")) config->notes.push_back(note);
  }
  return config;
}

inline td::Result<td::Config> load_config(const Options& options) {
  const td::Result<Json> settings = json_of(options.settings);
  if (!settings) return settings.error();
  const std::string flags = write_json(*settings);
  if (!options.config && !options.dialect) {
    td::Result<td::Config> config = td::Config::try_parse(flags);
    if (config && settings->find("order") == nullptr) follow_flags(*settings, config->order);
    return config;
  }
  const std::string source = options.config.value_or("{}");
  const td::Result<std::string> text = source.starts_with('{') ? source : read_file(source);
  if (!text) return text.error();
  td::Result<td::Config> base =
      td::Config::try_parse(to_utf8(*text), options.dialect.value_or(td::Dialect::native));
  if (!base || options.settings.empty()) return base;
  return lay_flags_over(std::move(*base), flags);
}

}  // namespace lab
