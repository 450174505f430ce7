#pragma once

#include "model/model.hpp"

namespace ftrl::detail {

/// A model that a Panel can keep one of for each key. The panel has the settings once, and each
/// series as an array of doubles.
class SeriesModel : public Model {
 public:
  [[nodiscard]] virtual size_t packed_size() const = 0;
  virtual void pack(double* packed) const = 0;
  virtual void unpack(const double* packed) = 0;

  virtual void write_settings(ByteWriter& out) const = 0;
  virtual void write_series(ByteWriter& out) const = 0;
  /// The model is at round 0.
  virtual void read_series(ByteReader& in) = 0;
  void write(ByteWriter& out) const override {
    write_settings(out);
    write_series(out);
  }
  /// ModelClass::read, for what that wrote.
  static std::shared_ptr<Model> read(const ModelClass& of, ByteReader& in) {
    const std::shared_ptr<SeriesModel> model = of.read_untrained(of, in);
    model->read_series(in);
    return model;
  }

 protected:
  using Model::Model;
};

}  // namespace ftrl::detail
