set(SPIRV_GRAMMAR_DIR ${SPIRV_INCLUDE_DIR}/spirv/unified1)
set(tables ${PROJECT_BINARY_DIR}/generated/spirv/grammar_tables.inc)
set(names ${PROJECT_BINARY_DIR}/generated/spirv/grammar_names.h)
add_custom_command(
  OUTPUT ${tables} ${names}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_grammar.py ${SPIRV_GRAMMAR_DIR} ${tables} ${names}
  DEPENDS generate_grammar.py ${SPIRV_GRAMMAR_DIR}/spirv.core.grammar.json)
set(requirements ${PROJECT_BINARY_DIR}/generated/spirv/requirements.inc)
add_custom_command(
  OUTPUT ${requirements}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_requirements.py
          ${SPIRV_GRAMMAR_DIR}/spirv.core.grammar.json ${requirements}
  DEPENDS generate_requirements.py ${SPIRV_GRAMMAR_DIR}/spirv.core.grammar.json)

mslfuzz_library(mslfuzz_spirv FOLDERS . LINK mslfuzz_base ${SPIRV_TOOLS_LIBRARY} stdc++)
target_sources(mslfuzz_spirv PRIVATE ${tables} ${names} ${requirements})
