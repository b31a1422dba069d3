add_subdirectory(spirv)
add_subdirectory(msl)
