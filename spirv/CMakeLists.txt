set(SPIRV_GRAMMAR_DIR ${SPIRV_INCLUDE_DIR}/spirv/unified1)
set(tables ${PROJECT_BINARY_DIR}/generated/spirv/grammar_tables.inc)
add_custom_command(
  OUTPUT ${tables}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_grammar.py ${SPIRV_GRAMMAR_DIR} ${tables}
  DEPENDS generate_grammar.py ${SPIRV_GRAMMAR_DIR}/spirv.core.grammar.json)

mslfuzz_library(mslfuzz_spirv FOLDERS . LINK mslfuzz_base ${SPIRV_TOOLS_LIBRARY} stdc++)
target_sources(mslfuzz_spirv PRIVATE ${tables})
