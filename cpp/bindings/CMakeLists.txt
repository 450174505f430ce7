find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
if(ZIG_TARGET MATCHES "^x86_64-windows" AND SKBUILD AND NOT SKBUILD_SOABI MATCHES "amd64")
  message(FATAL_ERROR "On Windows, ftrl needs a 64-bit Python for x86-64, but this is ${SKBUILD_SOABI}")
endif()
find_package(pybind11 CONFIG REQUIRED)

# Two units, so that two cores end together. What a single round calls is in one, to be inlined. The
# other runs once for a batch, so it is built for a short compile.
set(round_sources
  arrays.cpp batches.cpp cells.cpp column_names.cpp fields.cpp keys.cpp learner_type.cpp
  model_type.cpp results.cpp scalars.cpp strings.cpp table_input.cpp table_type.cpp)
set(batch_sources
  forecast_calls.cpp forecasters.cpp frames.cpp merge_calls.cpp model_calls.cpp module.cpp
  table_calls.cpp)
set_source_files_properties(${round_sources} PROPERTIES UNITY_GROUP rounds)
set_source_files_properties(${batch_sources} PROPERTIES UNITY_GROUP batches)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/_core.dir/Unity/unity_batches_cxx.cxx
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
pybind11_add_module(_core NO_EXTRAS ${batch_sources} ${round_sources})
ftrl_configure(_core)
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_options(_core PRIVATE ${fewer_passes})
target_compile_definitions(_core PRIVATE FTRL_RELEASE="${PROJECT_VERSION}"
  FTRL_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(_core PRIVATE ftrl Python::NumPy)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Only the entry point is exported, so that no other module's copy of a C++ library mixes with ours.
  target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
elseif(WIN32 AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  target_compile_definitions(_core PRIVATE MS_WIN64=)  # older Pythons define it only for MSVC
endif()
install(TARGETS _core DESTINATION .)
