// Reading Arrow's C interfaces in place. As they lay down, the producer vouches for its buffers.
#pragma once

#include "ftrl/arrow.hpp"
#include "tables/table.hpp"

namespace ftrl::detail::tables {

/// The stream must outlive the table.
Table read_table(ArrowArrayStream& stream, bool whole);
/// Of one array of structs, which must outlive it.
Table read_table(const ArrowSchema& schema, const ArrowArray& array);

/// It is valid while the array and the schema are.
Chunk view_of(const ArrowSchema& schema, const ArrowArray& array);

/// Reads a stream of one column to its end. The column is valid while `owner` lives.
Column read_column(ArrowArrayStream& stream, std::shared_ptr<void>& owner);

}  // namespace ftrl::detail::tables
