# builtin_suites(VARIABLE): writes each built-in suite into the build directory, and lists them.
# In NAME.yaml.in, @FILE@ stands for suites/scripts/FILE, which is kept apart so that it can be linted.
function(builtin_suites variable)
    file(GLOB scripts CONFIGURE_DEPENDS suites/scripts/*.sh suites/scripts/*.py)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
    foreach(path IN LISTS scripts)
        get_filename_component(name "${path}" NAME)
        file(READ "${path}" text)
        string(STRIP "${text}" text)
        string(REGEX REPLACE "\n([^\n])" "\n        \\1" "${name}" "${text}") # as deep as a value in files:
    endforeach()
    file(GLOB sources CONFIGURE_DEPENDS suites/*.yaml suites/*.yaml.in)
    foreach(path IN LISTS sources)
        get_filename_component(name "${path}" NAME_WE)
        configure_file("${path}" "suites/${name}.yaml" @ONLY)
        list(APPEND written "${CMAKE_CURRENT_BINARY_DIR}/suites/${name}.yaml")
    endforeach()
    set(${variable} ${written} PARENT_SCOPE)
endfunction()
