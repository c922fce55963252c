#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "tokendraw/grammar/deferred.hpp"
#include "tokendraw/grammar/schema/base/table.hpp"
#include "tokendraw/grammar/schema/run/completer.hpp"

namespace tokendraw::detail::schema {

/// For a budget: runs tokens through the machine, and groups those that make no frame and lead to
/// like states. Whitespace, digits and unfinished characters then cost a few completions in all.
template <class = Deferred>
class StateGroups {
 public:
  StateGroups(Machine& machine, const Cursor& from) : machine_{machine}, from_{from} {}

  void add(Token token, std::string_view bytes) {
    Cursor at = from_;
    if (!machine_.step(at, bytes) || at.phase == Phase::in_literal) return;
    if (at.phase == Phase::in_number && !machine_.end_number(at)) return;
    Completion start;
    if (at.is_in_quotes() && !Completer<>{machine_, at, start}.finish_char(at)) return;
    if (at.frames_end != from_.frames_end || !describe(at)) return;
    Group& group = groups_[key_.append(start.bytes)];
    if (group.tokens.empty()) {
      group.completion = std::move(start);
      group.is_known = Completer<>{machine_, at, group.completion}.run();
    }
    group.tokens.push_back(token);
  }

  void report(TokenGroups& out) {
    for (std::size_t at = 0; at < groups_.size(); ++at) {
      const Group& group = groups_.at(at);
      if (group.is_known)
        out.add_list({group.tokens.begin(), group.tokens.size()}, group.completion);
    }
  }

 private:
  struct Group {
    List<Token> tokens;
    Completion completion;
    bool is_known = false;
  };

  /// Puts all that a completion depends on in `key_`. False if that includes the string's text.
  bool describe(const Cursor& at) {
    const bool counts_spaces = machine_.plan.options.whitespace == JsonWhitespace::fixed;
    Count length =
        at.phase >= Phase::opening || (counts_spaces && !at.is_in_quotes()) ? at.length : 0;
    key_ = key_of(at.frame);
    for (const Thread& thread : machine_.stacks.threads_of(at)) {
      if (at.frame->keeps_values) return false;
      if (thread.kind == Thread::words) {
        length = static_cast<Count>(at.word_bytes);
      } else if (at.phase == Phase::in_key && !is_any_key(at, thread)) {
        return false;
      } else {
        length = std::min(at.length, thread.string_rule().min);
      }
      key_ += key_of(thread.rule);
      key_ += key_of(std::array<Count, 4>{thread.owner, thread.first, thread.second, length});
    }
    key_ += key_of(std::array<Count, 4>{static_cast<Count>(at.phase), at.calls, length,
                                        std::ssize(machine_.stacks.threads_of(at))});
    return true;
  }

  /// Whether the key can equal no other: neither a used one nor one that a completion makes up.
  [[nodiscard]] bool is_any_key(const Cursor& at, const Thread& thread) const {
    const ObjectRule& rule = *at.frame->alternatives[thread.owner].object;
    return rule.min <= rule.required && rule.need_sizes.empty() &&
           !used_strings(at, thread).has_prefix(machine_.stacks.text_of(at));
  }

  Machine& machine_;
  Cursor from_;
  std::string key_;
  Table<Group> groups_;
};

}  // namespace tokendraw::detail::schema
