# A program outside ftrl. It takes an installed copy, or with -DFTRL_SOURCE=... a source tree.
cmake_minimum_required(VERSION 3.20)
project(serve LANGUAGES CXX)

if(FTRL_SOURCE)
  add_subdirectory(${FTRL_SOURCE} ftrl EXCLUDE_FROM_ALL)
elseif(NOT TARGET ftrl::ftrl)
  find_package(ftrl REQUIRED)
endif()

add_executable(serve serve.cpp)
target_link_libraries(serve PRIVATE ftrl::ftrl)
add_executable(serve_fields serve_fields.cpp)
target_link_libraries(serve_fields PRIVATE ftrl::ftrl)
