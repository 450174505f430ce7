add_executable(ftrl_tests check.cpp test_learners.cpp)
ftrl_configure(ftrl_tests)
target_link_libraries(ftrl_tests PRIVATE ftrl::ftrl)

foreach(isa baseline avx2 avx512)
  if(TARGET ftrl_${isa})
    add_test(NAME core_${isa} COMMAND ftrl_tests)
    set_tests_properties(core_${isa} PROPERTIES ENVIRONMENT FTRL_ISA=${isa} SKIP_RETURN_CODE 77)
    add_test(NAME symbols_${isa} COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${isa}
      "-DOBJECTS=$<TARGET_OBJECTS:ftrl_${isa}>" -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake)
  endif()
endforeach()
