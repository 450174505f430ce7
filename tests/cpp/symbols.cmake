# A function that two builds of the kernels both export would be merged by the linker, and a CPU
# could then be handed instructions that it lacks. So each exports only from its own namespace.
execute_process(COMMAND ${NM} --defined-only --extern-only ${OBJECTS}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "_Z[^\n]+" symbols "${listing}")
if(NOT symbols)
  message(FATAL_ERROR "no symbols in ${OBJECTS}")
endif()
list(FILTER symbols EXCLUDE REGEX "4ftrl6detail[0-9]${ISA}")
if(symbols)
  message(FATAL_ERROR "shared between instruction sets: ${symbols}")
endif()
