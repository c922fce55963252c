#include "status.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <exception>
#include <new>
#include <string_view>

namespace tokendraw::detail::c {
namespace {

// Of a fixed size, so that it can tell of a lack of memory, and needs no destructor.
thread_local std::array<char, 2048> last_error{};

tokendraw_status report(tokendraw_status status, std::string_view message) {
  std::string_view ending;
  if (message.size() >= last_error.size()) {
    ending = "...";
    std::size_t size = last_error.size() - ending.size() - 1;
    const auto is_inside_character = [](char byte) { return (byte & 0xc0) == 0x80; };
    while (size > 0 && is_inside_character(message[size])) --size;
    message = message.substr(0, size);
  }
  *std::ranges::copy(ending, std::ranges::copy(message, last_error.data()).out).out = '\0';
  return status;
}

tokendraw_status status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::bad_parameter: return TOKENDRAW_BAD_PARAMETER;
    case ErrorCode::bad_logit: return TOKENDRAW_BAD_LOGIT;
    case ErrorCode::overflow: return TOKENDRAW_OVERFLOW;
    case ErrorCode::empty_row: return TOKENDRAW_EMPTY_ROW;
    case ErrorCode::no_candidates: return TOKENDRAW_NO_CANDIDATES;
    case ErrorCode::bad_token: return TOKENDRAW_BAD_TOKEN;
    case ErrorCode::forbidden_token: return TOKENDRAW_FORBIDDEN_TOKEN;
    case ErrorCode::bad_input: return TOKENDRAW_BAD_INPUT;
    case ErrorCode::truncated_list: return TOKENDRAW_TRUNCATED_LIST;
    case ErrorCode::bad_probabilities: return TOKENDRAW_BAD_PROBABILITIES;
    case ErrorCode::bad_rollback: return TOKENDRAW_BAD_ROLLBACK;
    case ErrorCode::bad_state: return TOKENDRAW_BAD_STATE;
    case ErrorCode::bad_config: return TOKENDRAW_BAD_CONFIG;
    case ErrorCode::bad_vocabulary: return TOKENDRAW_BAD_VOCABULARY;
    case ErrorCode::syntax: return TOKENDRAW_SYNTAX;
    case ErrorCode::unsupported: return TOKENDRAW_UNSUPPORTED;
    case ErrorCode::unsatisfiable: return TOKENDRAW_UNSATISFIABLE;
    case ErrorCode::limit_exceeded: return TOKENDRAW_LIMIT_EXCEEDED;
  }
  return TOKENDRAW_UNEXPECTED;
}

}  // namespace

tokendraw_status report_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(status_of(error.code()), error.what());
  } catch (const Refusal& refusal) {
    return report(refusal.status, refusal.what());
  } catch (const std::bad_alloc&) {
    return report(TOKENDRAW_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& other) {
    return report(TOKENDRAW_UNEXPECTED, other.what());
  } catch (...) {
    return report(TOKENDRAW_UNEXPECTED, "an exception of an unknown type");
  }
}

}  // namespace tokendraw::detail::c

const char* tokendraw_last_error() { return tokendraw::detail::c::last_error.data(); }
