# `cmake --install`, and through `cpack` a .deb and a tarball of the same files.
include(GNUInstallDirs)

if(NOT TARGET adit)
  return()
endif()
install(TARGETS adit)
install(FILES man/adit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES man/adit.conf.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES conf/adit.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME adit)
install(FILES conf/adit.service DESTINATION lib/systemd/system)
install(FILES README.md conf/adit.conf.example conf/chains.ini TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME adit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The adit project")
set(CPACK_PACKAGE_DESCRIPTION "adit mines against your own full node, with no pool and no fee,
on GPUs (CUDA or OpenCL) or on the CPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
# The dependencies are the libraries linked. GPU drivers are opened at run time, so none is listed.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
