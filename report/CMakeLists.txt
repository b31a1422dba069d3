# The page's style and script are compiled in, so that the program needs no file beside it.
foreach(asset page.css page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
  file(READ ${asset} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/report/${asset}.inc CONTENT "${bytes}0\n")
endforeach()

mslfuzz_library(mslfuzz_report FOLDERS . LINK mslfuzz_triage)
