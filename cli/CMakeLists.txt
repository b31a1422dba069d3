file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(mslfuzz ${sources})
target_link_libraries(mslfuzz PRIVATE mslfuzz_campaign PkgConfig::JANSSON)
target_link_options(mslfuzz PRIVATE LINKER:--as-needed)
set_target_properties(mslfuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(mslfuzz workers fuzz-targets)

set(flags_file ${PROJECT_SOURCE_DIR}/translator/instrumentation.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${flags_file})
file(STRINGS ${flags_file} flags REGEX "^[A-Z]+=")
list(TRANSFORM flags REPLACE "^([A-Z]+)=(.*)$" "FLAGS_\\1=\"\\2\"")
set_source_files_properties(cflags.c PROPERTIES COMPILE_DEFINITIONS "${flags}")

execute_process(COMMAND grep -rq "^const IrProgram .msl_lower(.*{" ${PROJECT_SOURCE_DIR}/oracles RESULT_VARIABLE missing)
if(missing) # until msl_lower() is defined
  target_link_options(mslfuzz PRIVATE LINKER:--defsym=msl_lower=0)
endif()
