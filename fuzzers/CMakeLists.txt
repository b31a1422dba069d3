add_subdirectory(mutate)
mslfuzz_library(mslfuzz_fuzzers FOLDERS engines LINK mslfuzz_mutate mslfuzz_triage PkgConfig::XXHASH m)
mslfuzz_library(mslfuzz_campaign FOLDERS campaign LINK mslfuzz_fuzzers m)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpus/seeds ${PROJECT_BINARY_DIR}/seeds SYMBOLIC)
add_custom_target(fuzz-targets)

# mslfuzz_fuzz_target(NAME SOURCES file... ENGINE runtime...): a fuzz target, and its twin for sanitized translators.
function(mslfuzz_fuzz_target name)
  cmake_parse_arguments(ARG "" "" "SOURCES;ENGINE" ${ARGN})
  add_library(${name}-objects OBJECT ${ARG_SOURCES})
  target_link_libraries(${name}-objects PUBLIC mslfuzz_fuzzers)
  foreach(target ${name} ${name}-sanitize)
    add_executable(${target})
    target_link_libraries(${target} PRIVATE ${name}-objects ${ARG_ENGINE})
    target_link_options(${target} PRIVATE "LINKER:--dynamic-list=${PROJECT_SOURCE_DIR}/worker/program/exports.txt")
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINKER_LANGUAGE CXX)
    add_dependencies(fuzz-targets ${target})
  endforeach()
  target_link_options(${name}-sanitize PRIVATE -fsanitize=address,undefined)
endfunction()

# The archive itself, since -fsanitize=fuzzer would also put a hook in every strcmp() and memcmp().
execute_process(COMMAND ${CMAKE_C_COMPILER} --print-runtime-dir OUTPUT_VARIABLE runtimes
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
# A clang that names a folder for its target may still keep its runtimes in linux/, beside that.
get_filename_component(runtimes_parent "${runtimes}" DIRECTORY)
find_library(MSLFUZZ_LIBFUZZER NAMES clang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR} clang_rt.fuzzer
             HINTS ${runtimes} ${runtimes_parent}/linux DOC "libFuzzer's archive, or the flag that links it")
if(MSLFUZZ_LIBFUZZER)
  mslfuzz_fuzz_target(mslfuzz-libfuzzer SOURCES engines/libfuzzer/libfuzzer.c engines/libfuzzer/counters.c
                      engines/libfuzzer/executor.c engines/libfuzzer/batch.c ENGINE ${MSLFUZZ_LIBFUZZER} pthread)
else()
  message(WARNING "This compiler has no libFuzzer, so `mslfuzz fuzz` will need --engine afl")
endif()

find_file(MSLFUZZ_AFL_RUNTIME afl-compiler-rt.o HINTS ENV AFL_PATH PATHS /usr/local /usr PATH_SUFFIXES lib/afl)
if(MSLFUZZ_AFL_RUNTIME)
  mslfuzz_fuzz_target(mslfuzz-afl SOURCES engines/afl/afl.c ENGINE ${MSLFUZZ_AFL_RUNTIME})
  if(MSLFUZZ_SANITIZE)
    # afl-fuzz loads the mutator and has no sanitizer runtime, so this one file comes from a plain build.
    include(ExternalProject)
    ExternalProject_Add(
      mslfuzz-afl-mutator SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR plain BUILD_ALWAYS ON
      CMAKE_ARGS -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                 -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE} -DMSLFUZZ_SPIRV_TOOLS=${MSLFUZZ_SPIRV_TOOLS}
      BUILD_COMMAND ${CMAKE_COMMAND} --build . --target mslfuzz-afl-mutator
      INSTALL_COMMAND ${CMAKE_COMMAND} -E copy_if_different mslfuzz-afl-mutator.so ${PROJECT_BINARY_DIR})
  else()
    add_library(mslfuzz-afl-mutator MODULE engines/afl/afl_mutator.c)
    target_link_libraries(mslfuzz-afl-mutator PRIVATE mslfuzz_fuzzers)
    target_link_options(mslfuzz-afl-mutator PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
    set_target_properties(mslfuzz-afl-mutator PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  endif()
  add_dependencies(fuzz-targets mslfuzz-afl-mutator)
else()
  message(WARNING "AFL++ is not installed, so `mslfuzz fuzz --engine afl` will not work")
endif()
