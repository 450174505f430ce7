#include "parts.hpp"

#include "arrays.hpp"
#include "checks.hpp"

namespace ftrl::python {
namespace {

using detail::Match;
using detail::text;

std::string name_of(const py::tuple& spec) { return spec[0].cast<std::string>(); }

Coordinates as_coordinates(py::handle object, const char* name) {
  const Numbers numbers = as_vector(object, name);
  if (numbers.shape.empty()) return numbers.doubles()[0];
  return std::vector<double>(numbers.doubles().begin(), numbers.doubles().end());
}

template <class Convert>
auto unless_none(py::handle object, const char* name, Convert convert) {
  return object.is_none() ? std::nullopt : std::optional(convert(object, name));
}

py::object from(const Coordinates& coordinates) {
  return coordinates.is_scalar() ? py::float_(coordinates[0]) : to_array(coordinates.values());
}
py::object from(double value) { return py::float_(value); }
template <class T>
py::object from(const std::optional<T>& value) {
  return value ? from(*value) : py::none();
}

std::optional<Domain> try_domain(const py::tuple& spec) {
  const std::string name = name_of(spec);
  if (name == "Reals") return Reals();
  if (name == "Box") return Box(as_coordinates(spec[1], "lower"), as_coordinates(spec[2], "upper"));
  if (name == "Ball")
    return Ball(as_real(spec[1], "radius"), unless_none(spec[2], "center", as_coordinates));
  return std::nullopt;
}

std::optional<Regularizer> try_regularizer(const py::tuple& spec) {
  const std::string name = name_of(spec);
  if (name == "L2") return L2(unless_none(spec[1], "center", as_coordinates));
  return std::nullopt;
}

std::optional<Rate> try_rate(const py::tuple& spec) {
  const std::string name = name_of(spec);
  if (name == "float") return as_real(spec[1], "eta");
  if (name == "Tuned")
    return Tuned(as_integer(spec[1], "horizon"), as_real(spec[2], "gradient_bound"));
  if (name == "Adaptive") return Adaptive(unless_none(spec[1], "scale", as_real));
  return std::nullopt;
}

template <class... Arguments>
py::tuple spec(const Arguments&... arguments) {
  return py::make_tuple(arguments...);
}

template <class Variant>
py::tuple to_spec(const Variant& part) {
  return std::visit(
      Match{
          [](const Reals&) { return spec("Reals"); },
          [](const Box& p) { return spec("Box", from(p.lower()), from(p.upper())); },
          [](const Ball& p) { return spec("Ball", p.radius(), from(p.center())); },
          [](const L2& p) { return spec("L2", from(p.center())); },
          [](double eta) { return spec("float", eta); },
          [](const Tuned& p) { return spec("Tuned", p.horizon(), p.gradient_bound()); },
          [](const Adaptive& p) { return spec("Adaptive", from(p.scale())); },
      },
      part);
}

/// `part` is what the user passed: a part has its tuple in `_spec`.
template <class Part>
Part as_part(py::handle part, std::optional<Part> (*attempt)(const py::tuple&), const char* rule) {
  std::optional<Part> result;
  if (PyType_Check(part.ptr()) == 0 && py::hasattr(part, "_spec")) {
    result = attempt(part.attr("_spec"));
  } else if (PyNumber_Check(part.ptr()) != 0 && !PyBool_Check(part.ptr())) {
    result = attempt(spec("float", part));
  }
  if (!result) throw py::type_error(text(rule, ", but is ", py::repr(part).cast<std::string>()));
  return *std::move(result);
}

}  // namespace

Domain as_domain(const py::tuple& spec) { return try_domain(spec).value(); }

py::tuple clean_part(const py::tuple& spec) {
  if (const auto domain = try_domain(spec)) return to_spec(*domain);
  if (const auto regularizer = try_regularizer(spec)) return to_spec(*regularizer);
  return to_spec(try_rate(spec).value());
}

detail::Settings as_settings(const std::string& /*kind*/, const py::dict& arguments) {
  detail::Settings s{detail::LearnerKind::kFTRL,
                     static_cast<std::size_t>(as_integer(arguments["dim"], "dim"))};
  s.domain = as_part(arguments["domain"], try_domain, "domain must be a domain, such as Ball(1.0)");
  s.eta = as_part(arguments["eta"], try_rate, "eta must be a number or a rate, such as Adaptive()");
  s.regularizer = as_part(arguments["regularizer"], try_regularizer,
                          "regularizer must be a regulariser, such as L2()");
  return s;
}

py::tuple from_settings(const detail::Settings& s) {
  py::dict arguments;
  arguments["dim"] = s.dim;
  arguments["domain"] = to_spec(s.domain);
  arguments["eta"] = to_spec(s.eta);
  arguments["regularizer"] = to_spec(s.regularizer);
  return spec("FTRL", arguments);
}

}  // namespace ftrl::python
