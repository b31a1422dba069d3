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
install(DIRECTORY ${PROJECT_SOURCE_DIR}/corpus/regressions ${PROJECT_SOURCE_DIR}/corpus/regressions-naga
        DESTINATION ${CMAKE_INSTALL_DATADIR}/mslfuzz)
file(RELATIVE_PATH catalogue /${home} /${CMAKE_INSTALL_DATADIR}/mslfuzz)
file(CREATE_LINK ${catalogue} ${CMAKE_CURRENT_BINARY_DIR}/catalogue SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/catalogue DESTINATION ${home})
install(FILES ${PROJECT_SOURCE_DIR}/corpus/known-findings.json DESTINATION ${CMAKE_INSTALL_DATADIR}/mslfuzz)

# install_provided(BUILD FILE...): those files of something that ci/setup provided, if it did. OPTIONAL would still make
# the folder, and a build may be set up after this is configured. Without them the system's own serve.
function(install_provided build)
  set(folder ${PROJECT_BINARY_DIR}/translators/${build})
  foreach(name ${ARGN} version copyright)
    get_filename_component(inner ${name} DIRECTORY)
    install(CODE "if(EXISTS [[${folder}/version]] AND EXISTS [[${folder}/${name}]])
                    file(INSTALL [[${folder}/${name}]] USE_SOURCE_PERMISSIONS
                         DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${home}/translators/${build}/${inner}\")
                  endif()")
  endforeach()
endfunction()

foreach(build current latest instrumented instrumented-afl instrumented-sanitize)
  install_provided(${build} libspirv-cross-c-shared.so)
endforeach()
install_provided(naga libmslfuzz_naga.so)
install_provided(naga-instrumented libmslfuzz_naga.so)
set(runtime glslangValidator spirv-opt loader libc.so.6 libm.so.6 libstdc++.so.6 libgcc_s.so.1)
list(TRANSFORM runtime PREPEND runtime/)
install_provided(spirv-tools glslangValidator spirv-opt ${runtime})

install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
file(CREATE_LINK ../../mslfuzz ${CMAKE_CURRENT_BINARY_DIR}/corpus SYMBOLIC) # where the pages' links lead
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${CMAKE_CURRENT_BINARY_DIR}/corpus DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# The man page is written from the program's help while installing, so that building the program is enough.
install(CODE "set(page [[${CMAKE_INSTALL_MANDIR}/man1/mslfuzz.1]])
              cmake_path(ABSOLUTE_PATH page BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}/\")
              cmake_path(GET page PARENT_PATH folder)
              message(STATUS \"Installing: \$ENV{DESTDIR}\${page}\")
              file(INSTALL DESTINATION \"\${folder}\" TYPE DIRECTORY FILES \"\")
              execute_process(COMMAND [[${Python3_EXECUTABLE}]] [[${CMAKE_CURRENT_SOURCE_DIR}/manual.py]]
                                      [[$<TARGET_FILE:mslfuzz>]] \"\$ENV{DESTDIR}\${page}\" COMMAND_ERROR_IS_FATAL ANY)
              file(CHMOD \"\$ENV{DESTDIR}\${page}\" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
              list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${page}\")")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mslfuzz project" CACHE STRING "The maintainer that the package names")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_BINARY_DIR}/shlibdeps.cmake)
file(WRITE ${CPACK_PROJECT_CONFIG_FILE} "set(SHLIBDEPS_EXECUTABLE [[${CMAKE_CURRENT_SOURCE_DIR}/shlibdeps]])\n")
set(CPACK_DEBIAN_PACKAGE_DEPENDS libspirv-cross-c-shared0)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "glslang-tools, spirv-tools, spirv-cross")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "afl++, clang, mesa-vulkan-drivers")
include(CPack)
