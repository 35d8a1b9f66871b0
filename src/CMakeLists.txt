adit_library(adit_program libmicrohttpd libsystemd libevent_core libevent_openssl libssl)
target_link_libraries(adit_program PUBLIC adit_rpc adit_gpu)
target_compile_definitions(adit_program PUBLIC ADIT_VERSION="${PROJECT_VERSION}")
adit_embed(adit_program api_page status/page.html)
adit_embed(adit_program chains_ini ${PROJECT_SOURCE_DIR}/conf/chains.ini)

add_executable(adit main.c)
target_compile_options(adit PRIVATE ${ADIT_WARNINGS})
target_link_libraries(adit adit_program)
