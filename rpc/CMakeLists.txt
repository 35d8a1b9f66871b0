adit_library(adit_rpc libcurl jansson libzmq)
target_link_libraries(adit_rpc PUBLIC adit_block)
