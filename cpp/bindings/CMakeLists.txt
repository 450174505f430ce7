find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
if(ZIG_TARGET MATCHES "^x86_64-windows" AND SKBUILD AND NOT SKBUILD_SOABI MATCHES "amd64")
  message(FATAL_ERROR "On Windows, ftrl needs a 64-bit Python for x86-64, but this is ${SKBUILD_SOABI}")
endif()
find_package(pybind11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
ftrl_configure(_core)
ftrl_unite(_core)
target_compile_definitions(_core PRIVATE FTRL_VERSION="${PROJECT_VERSION}"
  FTRL_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(_core PRIVATE ftrl Python::NumPy)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Only the entry point is exported, so that no other module's copy of a C++ library mixes with ours.
  target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
elseif(WIN32 AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  target_compile_definitions(_core PRIVATE MS_WIN64=)  # older Pythons define it only for MSVC
endif()
install(TARGETS _core DESTINATION .)
