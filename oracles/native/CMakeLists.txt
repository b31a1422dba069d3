# The stand-in Metal header travels inside the program, as one string.
set(standin interface.h scalar.hpp vector.hpp functions.hpp math.hpp atomic.hpp group.hpp texture.hpp harness.hpp)
list(TRANSFORM standin PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/standin/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${standin})
set(bytes "")
foreach(part ${standin})
  file(READ ${part} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," digits "${digits}")
  string(APPEND bytes "${digits}\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/oracles/native/standin_text.h
     CONTENT "static const char standin_text[] = {\n${bytes}0};\n")

# Only Vulkan's headers are needed to build: the loader is opened at run time.
find_path(VULKAN_HEADERS vulkan/vulkan.h)
if(VULKAN_HEADERS)
  mslfuzz_library(mslfuzz_native FOLDERS . host vulkan LINK mslfuzz_oracle ${CMAKE_DL_LIBS})
  target_include_directories(mslfuzz_native SYSTEM PRIVATE ${VULKAN_HEADERS})
else()
  mslfuzz_library(mslfuzz_native FOLDERS . host no_vulkan LINK mslfuzz_oracle ${CMAKE_DL_LIBS})
endif()
