// Refusing a name that is probably a slip for that of a column which is absent.
#pragma once

#include "tables/row_matching.hpp"

namespace ftrl::detail::tables {

/// `holder` is "the table", or a row. It lacks the columns `absent`, and has the unknown `name`.
void require_no_slip(const Schema& schema, std::span<const ColumnId> absent, std::string_view name,
                     std::string_view holder);

/// `reason` says who wants the column. It shows the name that is nearly the same, or else the first
/// few, in which a wrong separator or header of a CSV is plain to see.
[[noreturn]] void refuse_absent(std::string_view column, std::string_view reason,
                                std::span<const std::string> names);

/// For a row to predict, which has strangers. It must also have a key that the model knows.
void require_no_slip_in_request(const Schema& schema, std::span<const NamedCell> row,
                                std::optional<size_t> number, MatchedRow& matched);

/// For a row to learn, whose strangers have just become columns. New keys are usual here, so a
/// learned column counts as misspelt only if every one that the row lacks does.
void require_no_slip_in_new_keys(const Schema& schema, std::span<const NamedCell> row,
                                 std::optional<size_t> number,
                                 std::span<const NamedCell> strangers);

}  // namespace ftrl::detail::tables
