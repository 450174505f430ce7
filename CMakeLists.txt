cmake_minimum_required(VERSION 3.20)
file(STRINGS cpp/include/ftrl/version.hpp version REGEX "^#define FTRL_VERSION_")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version . version)
project(ftrl VERSION ${version} LANGUAGES CXX)

option(FTRL_PYTHON "Build the Python extension" OFF)
option(FTRL_TESTS "Build the C++ tests, examples and benchmarks" OFF)
option(FTRL_UNITY "Compile many sources as one: faster from scratch, but an edit rebuilds more" OFF)
option(FTRL_INSTALL_SOURCE "Install the source in place of the library, to serve any compiler" OFF)
option(FTRL_WERROR "Treat warnings as errors" OFF)
set(FTRL_WIDEST_ISA avx512 CACHE STRING "The widest x86-64 kernels to build: baseline, avx2 or avx512")

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# On Windows, GCC does not align the stack for AVX, and clang-cl takes MSVC's flags.
if(MSVC OR (WIN32 AND NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang))
  message(FATAL_ERROR "On Windows, ftrl needs Clang with its GNU-style command line; "
    "docs/installing.md has the steps. This is ${CMAKE_CXX_COMPILER}.")
endif()

include(CheckCXXSymbolExists)
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Ninja would start two more compilers than there are cores, and they would crowd the caches.
if(SKBUILD)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  set_property(GLOBAL APPEND PROPERTY JOB_POOLS cores=${cores})
  set(CMAKE_JOB_POOL_COMPILE cores)
endif()

# These passes take a quarter of GCC's time. Only the learners' kernels gain from them.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(fewer_passes -fno-tree-vrp -fno-ipa-modref -fno-ipa-icf -fno-partial-inlining -fno-ipa-vrp
    -fno-ipa-bit-cp -fno-tree-bit-ccp -fno-crossjumping -fno-tree-tail-merge -fno-optimize-strlen
    -fno-tree-pta -Wno-maybe-uninitialized)
endif()

# For the project's own targets; none of it reaches a consumer.
function(ftrl_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  # Fusing a*b+c at will would make two paths round differently, and -ffast-math from an enclosing
  # project would remove the checks for NaN.
  target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off -fno-math-errno
    -Wall -Wextra -Werror=switch $<$<BOOL:${FTRL_WERROR}>:-Werror>)
  # GCC spends a tenth of its time collecting its own garbage, unless it may hold 400 MB first.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=400000>)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)  # -O3 would only compile for longer
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF)
endfunction()

# One translation unit: most of the time to compile these sources goes to the headers they share.
function(ftrl_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# A folder's kernel.cpp and its KERNELS are compiled once for each instruction set. Its other sources
# are the host's.
function(ftrl_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 its "" "" "LEARNERS;CLASSES;KERNELS")
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  file(GLOB its_HOST CONFIGURE_DEPENDS ${path}/*.cpp)
  if(EXISTS ${path}/kernel.cpp)
    list(APPEND its_KERNELS kernel.cpp)
  endif()
  list(TRANSFORM its_KERNELS PREPEND ${path}/)
  list(REMOVE_ITEM its_HOST ${its_KERNELS} ${path}/os_${other_system}.cpp)
  if(its_HOST)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${its_HOST} DIRECTORY ${PROJECT_SOURCE_DIR}
      PROPERTIES UNITY_GROUP ${group})
  endif()
  foreach(kind LEARNERS CLASSES HOST KERNELS)
    set_property(GLOBAL APPEND PROPERTY FTRL_${kind} ${its_${kind}})
  endforeach()
endfunction()
if(WIN32)
  set(other_system posix)
else()
  set(other_system windows)
endif()
add_subdirectory(cpp/src)
foreach(kind LEARNERS CLASSES HOST KERNELS)
  get_property(all_${kind} GLOBAL PROPERTY FTRL_${kind})
  list(JOIN all_${kind} ", k" ${kind}_declared)
  list(JOIN all_${kind} ", &k" ${kind}_addresses)
endforeach()
configure_file(cpp/cmake/registry.cpp.in registry.cpp @ONLY)
# The macros of windows.h must not reach the other sources.
set_source_files_properties(cpp/src/support/os_windows.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(ftrl STATIC ${all_HOST} ${PROJECT_BINARY_DIR}/registry.cpp)
add_library(ftrl::ftrl ALIAS ftrl)
ftrl_configure(ftrl)
ftrl_unite(ftrl)
if(NOT FTRL_UNITY)
  set_target_properties(ftrl PROPERTIES UNITY_BUILD_MODE GROUP)  # a unit for each folder
endif()
# The part of -O3 that the loops over cells and rows gain from.
target_compile_options(ftrl PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic;-funswitch-loops>")
target_compile_options(ftrl PRIVATE ${fewer_passes})
find_package(Threads REQUIRED)
target_link_libraries(ftrl PRIVATE Threads::Threads)
target_include_directories(ftrl PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# These two take long to compile and gain nothing from such passes, so they are a unit of their own.
# Even the baseline optimises them fully.
set(long_kernels cpp/src/learners/l2/fused.cpp cpp/src/mixture/kernel.cpp)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(long_options ${fewer_passes} -fno-gcse -fno-ipa-sra -fno-ipa-cp -fno-ipa-pure-const -fno-ipa-reference)
endif()
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  list(APPEND long_options -O2)
endif()
set_source_files_properties(${all_KERNELS} PROPERTIES UNITY_GROUP main)
set_source_files_properties(${long_kernels} PROPERTIES UNITY_GROUP long)
if(NOT FTRL_UNITY)
  set_source_files_properties(${long_kernels} PROPERTIES COMPILE_OPTIONS "${long_options}")
endif()

# The same kernel sources, once per instruction set, each in a namespace of its own.
function(ftrl_kernels isa lanes)
  add_library(ftrl_${isa} OBJECT ${all_KERNELS})
  set_target_properties(ftrl_${isa} PROPERTIES UNITY_BUILD ${FTRL_UNITY} UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${PROJECT_BINARY_DIR}/CMakeFiles/ftrl_${isa}.dir/Unity/unity_long_cxx.cxx
    PROPERTIES COMPILE_OPTIONS "${long_options}")
  ftrl_configure(ftrl_${isa})
  target_compile_definitions(ftrl_${isa} PRIVATE FTRL_ISA=${isa} FTRL_LANES=${lanes})
  # They are vectorised by hand, and fast in a debug build too.
  target_compile_options(ftrl_${isa} PRIVATE -O2 -fno-tree-vectorize -fno-tree-slp-vectorize -fno-lto ${ARGN})
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
    # In unrolled loops these checks take several times as long to compile as the rest.
    # AddressSanitizer still sees every access out of bounds.
    target_compile_options(ftrl_${isa} PRIVATE -O1 -fno-sanitize-address-use-after-scope
      -fno-sanitize=null,alignment,object-size,pointer-overflow)
  endif()
  target_sources(ftrl PRIVATE $<TARGET_OBJECTS:ftrl_${isa}>)
endfunction()
set(isas baseline avx2 avx512)
list(FIND isas "${FTRL_WIDEST_ISA}" widest)
# The compiler is asked, since in a cross build CMake's own variables may describe the host.
check_cxx_symbol_exists(__x86_64__ cstddef FTRL_TARGET_IS_X86_64)
if(widest EQUAL -1)
  message(FATAL_ERROR "FTRL_WIDEST_ISA is '${FTRL_WIDEST_ISA}', not baseline, avx2 or avx512")
elseif(NOT FTRL_TARGET_IS_X86_64)
  set(widest 0)
endif()
add_compile_definitions(FTRL_WIDEST_ISA=${widest})
# Beside AVX2, the baseline serves only old CPUs, so it is built for a short compile.
ftrl_kernels(baseline 2 $<$<AND:$<BOOL:${widest}>,$<CXX_COMPILER_ID:GNU>>:-O1>
  "$<$<BOOL:${widest}>:${fewer_passes}>")
if(widest GREATER 0)
  ftrl_kernels(avx2 4 -mavx2 -mfma)
endif()
if(widest GREATER 1)
  ftrl_kernels(avx512 8 -mavx512f -mavx512vl -mavx512dq -mfma)
endif()

# All paths are relative, so the same rules serve `cmake --install` and the wheel.
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ftrl)
write_basic_package_version_file(ftrlConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ftrlConfigVersion.cmake DESTINATION ${config_dir})
if(FTRL_INSTALL_SOURCE)
  install(FILES cpp/cmake/from_source.cmake DESTINATION ${config_dir} RENAME ftrlConfig.cmake)
  install(FILES CMakeLists.txt DESTINATION ${config_dir}/source)
  install(DIRECTORY cpp/cmake cpp/include cpp/src DESTINATION ${config_dir}/source/cpp)
else()
  configure_package_config_file(cpp/cmake/ftrlConfig.cmake.in ftrlConfig.cmake
    INSTALL_DESTINATION ${config_dir})
  install(FILES ${PROJECT_BINARY_DIR}/ftrlConfig.cmake DESTINATION ${config_dir})
  install(TARGETS ftrl EXPORT ftrlTargets)
  install(EXPORT ftrlTargets NAMESPACE ftrl:: DESTINATION ${config_dir})
endif()
install(DIRECTORY cpp/include/ftrl TYPE INCLUDE)

if(FTRL_PYTHON)
  add_subdirectory(cpp/bindings)
endif()

if(FTRL_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    add_subdirectory(bench/cpp)  # it reads /proc
  endif()
  add_subdirectory(examples/serve)
  ftrl_configure(serve)
  ftrl_configure(serve_fields)
endif()
