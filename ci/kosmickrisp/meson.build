# Takes the place of src/kosmickrisp/meson.build in Mesa. The driver's sources are compiled as they are.
subdir('compiler')
subdir('bridge')

entrypoints = custom_target(
  input : [vk_entrypoints_gen, vk_api_xml],
  output : ['kk_entrypoints.h', 'kk_entrypoints.c'],
  command : [prog_python, '@INPUT0@', '--xml', '@INPUT1@', '--proto', '--weak', '--out-h', '@OUTPUT0@',
             '--out-c', '@OUTPUT1@', '--prefix', 'kk', '--beta', with_vulkan_beta.to_string()],
)

sources = [configure_file(input : 'compile.c.in', output : 'compile.c', copy : true), entrypoints[0], sha1_h]
foreach name : ['debug', 'descriptor_set_layout', 'format', 'image', 'nir_lower_descriptors', 'nir_lower_multiview',
                'nir_lower_textures', 'nir_lower_vbo', 'shader']
  sources += f'vulkan/kk_@name@.c'
endforeach

# The linker drops all that compiling a shader never reaches, and with it the need for the rest of the driver.
executable(
  'kosmickrisp',
  sources,
  include_directories : [inc_include, inc_src, include_directories('vulkan')],
  dependencies : [idep_nir, idep_mesautil, idep_vulkan_runtime, idep_vulkan_util, idep_vulkan_wsi_headers,
                  idep_msl_to_nir, idep_mtl_bridge],
  link_args : ['-Wl,--gc-sections,--wrap=mtl_new_library'],
)
