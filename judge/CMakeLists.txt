mslfuzz_library(mslfuzz_judge FOLDERS . LINK mslfuzz_oracle mslfuzz_translator)

# A worker exports its symbols, because an instrumented translator looks for its runtime in the program.
function(mslfuzz_worker name)
  add_executable(${name} program/main.c program/coverage.c)
  target_link_libraries(${name} PRIVATE mslfuzz_judge)
  target_link_options(${name} PRIVATE ${ARGN} "LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/program/exports.txt")
  execute_process(COMMAND grep -rq "^const IrProgram .msl_lower(.*{" ${PROJECT_SOURCE_DIR}/oracles RESULT_VARIABLE missing)
  if(missing) # until msl_lower() is defined
    target_link_options(${name} PRIVATE LINKER:--defsym=msl_lower=0)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINKER_LANGUAGE CXX)
endfunction()

mslfuzz_worker(mslfuzz-worker)
mslfuzz_worker(mslfuzz-worker-sanitize -fsanitize=address,undefined)
add_custom_target(workers DEPENDS mslfuzz-worker mslfuzz-worker-sanitize)
