cmake_minimum_required(VERSION 3.21)
project(mslfuzz VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Finds, proves and minimizes mistranslations of atomics from SPIR-V to Metal")

option(MSLFUZZ_SANITIZE "Build mslfuzz itself with AddressSanitizer and UBSan" OFF)
option(MSLFUZZ_COVERAGE "Instrument mslfuzz itself for libFuzzer, to fuzz its readers; needs MSLFUZZ_SANITIZE" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -gdwarf-4") # assertions stay on: they guard against wrong verdicts
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-fno-semantic-interposition -fno-plt)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-missing-field-initializers -Werror
                    $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
add_compile_definitions(_GNU_SOURCE MSLFUZZ_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
if(MSLFUZZ_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(MSLFUZZ_COVERAGE)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET z3)

# SPIRV-Tools and the grammar are those that ci/setup provided, else the system's. The glob notices when that changes.
set(MSLFUZZ_SPIRV_TOOLS ${PROJECT_BINARY_DIR}/translators/spirv-tools CACHE PATH "Where ci/setup put SPIRV-Tools")
file(GLOB provided CONFIGURE_DEPENDS ${MSLFUZZ_SPIRV_TOOLS}/version)
if(provided)
  set(SPIRV_TOOLS_LIBRARY ${MSLFUZZ_SPIRV_TOOLS}/libSPIRV-Tools.a)
  set(SPIRV_INCLUDE_DIR ${MSLFUZZ_SPIRV_TOOLS}/include)
  include_directories(SYSTEM ${SPIRV_INCLUDE_DIR})
else()
  pkg_check_modules(SPIRV_TOOLS REQUIRED IMPORTED_TARGET SPIRV-Tools)
  set(SPIRV_TOOLS_LIBRARY PkgConfig::SPIRV_TOOLS)
  find_path(SPIRV_INCLUDE_DIR spirv/unified1/spirv.core.grammar.json REQUIRED NO_CACHE)
endif()

# mslfuzz_library(NAME FOLDERS dir... LINK target...): a static library of every C file in those folders.
function(mslfuzz_library name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;LINK" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND "/*.c")
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_FOLDERS})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
endfunction()

enable_testing()
# A folder uses only the folders before it.
foreach(folder base spirv target translator ir frontend oracles worker reduce triage report fuzzers cli packaging bench tests)
  add_subdirectory(${folder})
endforeach()
