# Run by CPack on the files of a package. Under /usr, Debian's zsh looks in a folder of its own.
if(CPACK_GENERATOR STREQUAL DEB)
    set(zsh "${CPACK_TEMPORARY_INSTALL_DIRECTORY}/usr/share/zsh")
    file(RENAME "${zsh}/site-functions" "${zsh}/vendor-completions")
endif()
