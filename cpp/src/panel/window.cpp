#include "panel/window.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace ftrl::detail::panel {
namespace {

/// Where keys take turns, the rows just after this one belong to the series that come next.
FTRL_INLINE inline void expect_neighbours(const void* row) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved past its array
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(row) + 256));
}

/// For short rows, where a call to memcpy would cost more than the copy.
template <class From>
void copy_row(const From* from, size_t width, double* to) {
  if constexpr (std::is_same_v<From, double>) {
    if (width >= 2 && width <= 16) {
      for (size_t i = 0; i + 2 < width; i += 2) std::memcpy(to + i, from + i, 2 * sizeof(double));
      std::memcpy(to + width - 2, from + width - 2, 2 * sizeof(double));
      return;
    }
  }
  std::copy_n(from, width, to);
}

template <class From>
void gather_rows(const From* from, size_t width, std::span<const std::uint32_t> rows, double* to) {
  if (width == 1) {
    for (const size_t row : rows) {
      expect_neighbours(from + row);
      *to++ = from[row];
    }
    return;
  }
  for (const size_t row : rows) {
    expect_neighbours(from + row * width);
    copy_row(from + row * width, width, to);
    to += width;
  }
}

}  // namespace

void Window::sort(const KeySource& source, size_t first_row, size_t end_row, size_t known) {
  constexpr size_t kKeysInCache = 16384;
  first = first_row;
  end = end_row;
  order.resize(end - first);
  groups.resize(end - first);
  keys.clear();
  keys.reserve(std::min(known, groups.size()));
  read_keys(source, first, end, [&, next = groups.data()](std::span<const KeyView> read) mutable {
    if (known > kKeysInCache) {
      for (const KeyView& key : read) keys.expect(key);
    }
    for (const KeyView& key : read) *next++ = keys.add(key);
  });
  // A counting sort, in which each group's start moves up to become its end.
  ends.assign(keys.size(), 0);
  for (const std::uint32_t group : groups) ++ends[group];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  for (std::uint32_t row = 0; row < groups.size(); ++row) order[ends[groups[row]]++] = row;
}

GroupPlayer::GroupPlayer(const PanelModel& model, const Job& job)
    : model_(model),
      job_(job),
      player_(job.make_player()),
      block_rows_(std::min(job.count, std::max<size_t>(2048 / (model.dim() + 3), 8))) {
  for (size_t k = 0; k < kJobInputs; ++k) {
    if (job.inputs[k].data != nullptr)
      inputs_[k] = Buffer::scratch(block_rows_ * job.inputs[k].dim);
  }
  for (size_t k = 0; k < widths_.size(); ++k) {
    widths_[k] = (job.out.*kTraceFields[k]).size() / job.count;
    if (widths_[k] > 0) outputs_[k] = Buffer::scratch(block_rows_ * widths_[k]);
  }
}

void GroupPlayer::play(const Window& window, size_t first_group, size_t end_group,
                       size_t first_new) {
  const size_t end = window.start(end_group);
  constexpr size_t kSeriesAhead = 2;
  size_t group = first_group;
  for (size_t begin = window.start(first_group); begin < end; begin += block_rows_) {
    const auto rows = std::span(window.order).subspan(begin, std::min(block_rows_, end - begin));
    gather(rows, window.first);
    SeriesRows its{};
    its.first_row = window.first;
    for (size_t place = 0; place < rows.size(); place += its.rows.size()) {
      const std::uint32_t series = window.series[group];
      if (series >= first_new && series != KeyTable::kAbsent &&
          begin + place == window.start(group))
        std::ranges::copy(model_.first_state, model_.states[series]);
      const size_t left = window.ends[group] - (begin + place);
      its.rows = rows.subspan(place, std::min(left, rows.size() - place));
      if (group + kSeriesAhead < end_group)
        model_.expect_series(window.series[group + kSeriesAhead]);
      play_series(series, its, place);
      if (its.rows.size() == left) ++group;
    }
    scatter(rows, window.first);
  }
}

void GroupPlayer::play_series(std::uint32_t series, SeriesRows& its, size_t place) {
  // Only a job that learns writes through these, and it holds the panel as its writer.
  auto& model = const_cast<PanelModel&>(model_);
  const bool is_known = series != KeyTable::kAbsent;
  its.state = is_known ? model.states[series] : const_cast<double*>(model.first_state.data());
  its.delayed = is_known ? model.delayed_of(series) : nullptr;
  for (size_t k = 0; k < kJobInputs; ++k)
    its.in[k] = inputs_[k].size() == 0 ? nullptr : inputs_[k].data() + place * job_.inputs[k].dim;
  for (size_t k = 0; k < widths_.size(); ++k)
    its.out.*
        kTraceFields[k] = {outputs_[k].data() + place * widths_[k], its.rows.size() * widths_[k]};
  try {
    player_(its);
  } catch (const StoppedAt& stop) {
    if (!stopped || stop.row < stopped->row) stopped = stop;
  }
}

void GroupPlayer::gather(std::span<const std::uint32_t> rows, size_t first_row) {
  for (size_t k = 0; k < kJobInputs; ++k) {
    const DenseRows& input = job_.inputs[k];
    if (input.data == nullptr) continue;
    const void* const from = input.slice(first_row, 0).data;
    if (input.is_float) {
      gather_rows(static_cast<const float*>(from), input.dim, rows, inputs_[k].data());
    } else {
      gather_rows(static_cast<const double*>(from), input.dim, rows, inputs_[k].data());
    }
  }
}

void GroupPlayer::scatter(std::span<const std::uint32_t> rows, size_t first_row) const {
  for (size_t k = 0; k < widths_.size(); ++k) {
    const size_t width = widths_[k];
    const double* const from = outputs_[k].data();
    double* const to = (job_.out.*kTraceFields[k]).data() + first_row * width;
    for (size_t r = 0; width == 1 && r < rows.size(); ++r) {
      expect_neighbours(to + rows[r]);
      to[rows[r]] = from[r];
    }
    for (size_t r = 0; width > 1 && r < rows.size(); ++r)
      copy_row(from + r * width, width, to + rows[r] * width);
  }
}

}  // namespace ftrl::detail::panel
