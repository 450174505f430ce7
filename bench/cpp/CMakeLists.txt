add_executable(ftrl_native native.cpp)
ftrl_configure(ftrl_native)
target_link_libraries(ftrl_native PRIVATE ftrl::ftrl)
