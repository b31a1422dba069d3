mslfuzz_library(mslfuzz_worker FOLDERS . LINK mslfuzz_oracle mslfuzz_translator)

# A worker exports its symbols, because an instrumented translator looks for its runtime in the program.
function(mslfuzz_worker_program name)
  add_executable(${name} program/main.c program/coverage.c)
  target_link_libraries(${name} PRIVATE mslfuzz_worker)
  target_link_options(${name} PRIVATE ${ARGN} "LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/program/exports.txt")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINKER_LANGUAGE CXX)
endfunction()

mslfuzz_worker_program(mslfuzz-worker)
mslfuzz_worker_program(mslfuzz-worker-sanitize -fsanitize=address,undefined)
add_custom_target(workers DEPENDS mslfuzz-worker mslfuzz-worker-sanitize)
