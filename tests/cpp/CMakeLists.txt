add_executable(ftrl_tests check.cpp system.cpp test_files.cpp test_forecasts.cpp test_learners.cpp
  test_memory.cpp test_registers.cpp test_saving.cpp
  test_table_input.cpp test_tables.cpp test_threads.cpp ../fuzz/load.cpp)
set_source_files_properties(system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # for windows.h
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(ftrl_tests PRIVATE test_syncing.cpp)
endif()
target_compile_definitions(ftrl_tests PRIVATE FTRL_SAMPLES="${PROJECT_SOURCE_DIR}/tests/saved")
ftrl_configure(ftrl_tests)
ftrl_unite(ftrl_tests)
target_link_libraries(ftrl_tests PRIVATE ftrl::ftrl Threads::Threads)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_custom_target(ftrl_fuzz)
  foreach(reader load text)
    add_executable(fuzz_${reader} ../fuzz/${reader}.cpp)
    target_include_directories(fuzz_${reader} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
    target_link_libraries(fuzz_${reader} PRIVATE ftrl::ftrl -fsanitize=fuzzer)
    add_dependencies(ftrl_fuzz fuzz_${reader})
  endforeach()
endif()

foreach(isa baseline avx2 avx512)
  if(TARGET ftrl_${isa})
    add_test(NAME core_${isa} COMMAND ftrl_tests)
    set_tests_properties(core_${isa} PROPERTIES ENVIRONMENT FTRL_ISA=${isa} SKIP_RETURN_CODE 77)
    add_test(NAME symbols_${isa} COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${isa}
      "-DOBJECTS=$<TARGET_OBJECTS:ftrl_${isa}>" -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake)
  endif()
endforeach()
