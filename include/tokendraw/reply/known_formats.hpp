#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/chat/formats.hpp"
#include "tokendraw/chat/parsed_format.hpp"
#include "tokendraw/text/spelling.hpp"

namespace tokendraw::detail::replies {

struct KnownFormat {
  chat::ParsedFormat parsed{};
  std::vector<Token> stop_ids{};  ///< Those of its stop tokens that the vocabulary has.
};

/// The formats that a responder's requests may name.
class KnownFormats {
 public:
  static Result<KnownFormats> make(std::span<const ChatFormat> own, const Vocabulary& vocabulary) {
    std::vector<const ChatFormat*> all;
    for (const std::span<const ChatFormat> list : {chat_formats(), own}) {
      for (const ChatFormat& format : list) all.push_back(&format);
    }
    std::map<std::string_view, std::vector<Token>> stops;
    for (const ChatFormat* format : all) {
      for (const std::string& name : format->stop_tokens) stops[name];
    }
    stops.erase("");
    for (Token id = 0; id < vocabulary.size(); ++id) {
      const auto stop = stops.find(spelling_of(vocabulary, id));
      if (stop != stops.end()) stop->second.push_back(id);
    }

    KnownFormats known;
    for (const ChatFormat* format : all) {
      if (format->name.empty()) return Error{ErrorCode::bad_parameter, "a chat format has no name"};
      Result<chat::ParsedFormat> parsed = chat::FormatParser::parse(*format);
      if (!parsed) return parsed.error();
      KnownFormat& entry = known.by_name_[format->name] = {std::move(*parsed)};
      for (const std::string& name : format->stop_tokens)
        entry.stop_ids.insert(entry.stop_ids.end(), stops[name].begin(), stops[name].end());
    }
    known.think_tags_.parsed =
        chat::FormatParser::parse({.reasoning_begin = "<think>", .reasoning_end = "</think>\n\n"})
            .value();
    return known;
  }

  /// With no name, the format of plain text. If that `has_reasoning`, it is between the usual tags.
  [[nodiscard]] Result<const KnownFormat*> find(const std::string& name, bool has_reasoning) const {
    if (name.empty()) return has_reasoning ? &think_tags_ : &plain_;
    if (const auto found = by_name_.find(name); found != by_name_.end()) return &found->second;
    std::string names;
    for (const auto& [other, format] : by_name_) names += (names.empty() ? "" : ", ") + other;
    return make_error(ErrorCode::bad_config, "chat_format is \"", name.substr(0, 64),
                      "\"; it must be one of ", names);
  }

 private:
  std::map<std::string, KnownFormat> by_name_;
  KnownFormat plain_;
  KnownFormat think_tags_;
};

}  // namespace tokendraw::detail::replies
