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

#include "common/lab/options.hpp"
#include "common/lab/row.hpp"
#include "common/lab/settings.hpp"
#include "common/npy.hpp"
#include "tokendraw/config.hpp"
#include "tokendraw/config/plan.hpp"
#include "tokendraw/json/write.hpp"

namespace lab {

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
  if (!options.config && !options.dialect) return config_of(options.settings);
  const td::Result<Json> settings = json_of(options.settings);
  if (!settings) return settings.error();
  const std::string source = options.config.value_or("{}");
  const td::Result<std::string> text = source.starts_with('{') ? source : read_file(source);
  if (!text) return text.error();
  td::Result<td::Config> base =
      td::Config::try_parse(to_utf8(*text), options.dialect.value_or(td::Dialect::native));
  if (!base || options.settings.empty()) return base;
  return lay_flags_over(std::move(*base), write_json(*settings));
}

}  // namespace lab
