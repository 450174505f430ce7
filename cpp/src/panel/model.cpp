#include "panel/model.hpp"

#include <bit>

namespace ftrl::detail {
extern const ModelClass kPanel;
}  // namespace ftrl::detail

namespace ftrl::detail::panel {
namespace {

std::shared_ptr<SeriesModel> copy_of_series(const SeriesModel& learner) {
  return std::static_pointer_cast<SeriesModel>(learner.copy());
}

std::shared_ptr<SeriesModel> checked_learner(const SeriesModel& learner) {
  const AccessGuard::Reader pass(learner.guard);
  if (learner.headway() > 0)
    refuse("learner must be untrained, since every series starts afresh; reset() it first");
  if (learner.holds_function())
    refuse("a Panel takes no learner that holds a callable, in its MirrorMap or Rates");
  return copy_of_series(learner);
}

std::vector<double> packed(const SeriesModel& learner) {
  require_memory(learner.packed_size());
  std::vector<double> state(learner.packed_size());
  learner.pack(state.data());
  return state;
}

size_t ticket_size_of(const SeriesModel& learner) {
  const auto* live = dynamic_cast<const LiveModel*>(&learner);
  return live != nullptr ? live->issued.width() : 0;
}

void copy_tickets(const Tickets& from, size_t series, Tickets& to, size_t to_series) {
  from.each(series, [&](KeyView id, std::span<const double> ticket) {
    if (const auto place = to.add(to_series, id)) std::ranges::copy(ticket, to.record(*place));
  });
}

/// Makes a copy of the panel's learner into one of its series.
void unpack_series(const PanelModel& model, size_t number, SeriesModel& series) {
  series.unpack(model.states[number]);
  auto* const live = dynamic_cast<LiveModel*>(&series);
  if (live == nullptr) return;
  if (!model.delayed.empty()) live->delayed = model.delayed[number];
  live->issued.clear();
  copy_tickets(model.issued, number, live->issued, 0);
}

std::shared_ptr<Model> read_panel(const ModelClass& /*kind*/, ByteReader& in) {
  const ModelClass& kind = read_class(in);
  if (kind.read_untrained == nullptr) refuse("a Panel cannot hold a ", kind.name);
  const std::shared_ptr<SeriesModel> series = kind.read_untrained(kind, in);
  auto model = std::make_shared<PanelModel>(*series);
  const auto* const live = dynamic_cast<const LiveModel*>(series.get());
  for (size_t number = 0, count = in.count(sizeof(double)); number < count; ++number) {
    if (model->keys.add(read_key(in)) != number) refuse("a key is repeated");
    series->reset();
    series->read_series(in);
    model->rows_learned += series->rounds();
    const bool waits = live != nullptr && live->delayed.size() > 0;
    model->fit_keys(waits);
    series->pack(model->states[number]);
    if (waits) model->delayed[number] = live->delayed;
    if (live != nullptr) copy_tickets(live->issued, 0, model->issued, number);
  }
  return model;
}

}  // namespace

StatePages::StatePages(size_t width)
    : width_(width),
      shift_(static_cast<unsigned>(std::bit_width(std::max<size_t>(8192 / width, 1))) - 1) {}

StatePages::StatePages(const StatePages& other) : StatePages(other.width_) {
  resize(other.count_);
  for (size_t number = 0; number < count_; ++number)
    std::copy_n(other[number], width_, (*this)[number]);
}

void StatePages::resize(size_t count) {
  require_memory(count * width_);
  const size_t pages = (count + (size_t{1} << shift_) - 1) >> shift_;
  while (pages_.size() < pages)
    pages_.push_back(std::make_unique_for_overwrite<double[]>(width_ << shift_));
  pages_.resize(pages);
  count_ = count;
}

PanelModel::PanelModel(const SeriesModel& untrained)
    : Model(kPanel),
      learner(checked_learner(untrained)),
      first_state(packed(*learner)),
      states(first_state.size()),
      issued(ticket_size_of(*learner)) {}

void PanelModel::fit_keys(bool with_delays) {
  states.resize(keys.size());
  if (with_delays || !delayed.empty()) delayed.resize(keys.size());
}

void PanelModel::truncate(size_t series) {
  keys.truncate(series);
  fit_keys(false);
}

void PanelModel::reset() {
  keys = {};
  fit_keys(false);
  issued.clear();
  rows_learned = 0;
}

void PanelModel::write(ByteWriter& out) const {
  out.field(learner->kind.tag);
  learner->write_settings(out);
  out.field(static_cast<std::uint32_t>(keys.size()));
  const std::shared_ptr<SeriesModel> series = copy_of_series(*learner);
  for (size_t number = 0; number < keys.size(); ++number) {
    write_key(out, keys[number]);
    unpack_series(*this, number, *series);
    series->write_series(out);
  }
}

std::shared_ptr<Model> PanelModel::series_of(const Key& key) const {
  const AccessGuard::Reader pass(guard);
  const KeyBuilder wanted(key);
  const std::uint32_t number = keys.find(wanted.view());
  if (number == KeyTable::kAbsent)
    throw UnknownKey(text("the key ", describe(wanted.view()), " is unknown to this Panel"));
  std::shared_ptr<SeriesModel> series = copy_of_series(*learner);
  unpack_series(*this, number, *series);
  series->column_names = column_names;
  return series;
}

}  // namespace ftrl::detail::panel

const ftrl::detail::ModelClass ftrl::detail::kPanel{Panel::kName, 135, panel::read_panel};
