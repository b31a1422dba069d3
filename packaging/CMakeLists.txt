# An installation is the top of the build folder, copied to lib/mslfuzz, with a link to the program in bin/.
include(GNUInstallDirs)
set(home lib/mslfuzz)

foreach(target mslfuzz mslfuzz-worker mslfuzz-worker-sanitize mslfuzz-libfuzzer mslfuzz-libfuzzer-sanitize
               mslfuzz-afl mslfuzz-afl-sanitize)
  if(TARGET ${target})
    install(TARGETS ${target} DESTINATION ${home})
  endif()
endforeach()
if(TARGET mslfuzz-afl-mutator)
  install(FILES ${PROJECT_BINARY_DIR}/mslfuzz-afl-mutator.so DESTINATION ${home})
endif()
file(CREATE_LINK ../${home}/mslfuzz ${CMAKE_CURRENT_BINARY_DIR}/mslfuzz SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mslfuzz DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/corpus/seeds DESTINATION ${home})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/corpus/regressions DESTINATION ${CMAKE_INSTALL_DATADIR}/mslfuzz)
install(FILES ${PROJECT_SOURCE_DIR}/corpus/known-findings.json DESTINATION ${CMAKE_INSTALL_DATADIR}/mslfuzz)

# The builds of SPIRV-Cross that ci/setup made, if any. Without them the system's own library serves.
foreach(build current instrumented instrumented-afl instrumented-sanitize)
  set(folder ${PROJECT_BINARY_DIR}/translators/${build})
  # OPTIONAL would still make the folder, and a build may be set up after this is configured.
  install(CODE "if(EXISTS [[${folder}/version]])
                  file(INSTALL [[${folder}/libspirv-cross-c-shared.so]] [[${folder}/version]]
                       DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${home}/translators/${build}\")
                endif()")
endforeach()
install(FILES ${PROJECT_BINARY_DIR}/translators/source/debian/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}
        RENAME copyright.spirv-cross OPTIONAL)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
file(CREATE_LINK ../../mslfuzz ${CMAKE_CURRENT_BINARY_DIR}/corpus SYMBOLIC) # where the pages' links lead
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${CMAKE_CURRENT_BINARY_DIR}/corpus DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

add_custom_command(
  OUTPUT mslfuzz.1
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/manual.py $<TARGET_FILE:mslfuzz> mslfuzz.1
  DEPENDS mslfuzz manual.py)
add_custom_target(manual ALL DEPENDS mslfuzz.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mslfuzz.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mslfuzz project" CACHE STRING "The maintainer that the package names")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libspirv-cross-c-shared0)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "glslang-tools, spirv-tools, spirv-cross")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "afl++, clang, mesa-vulkan-drivers")
include(CPack)
