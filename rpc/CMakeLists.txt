adit_library(adit_rpc libcurl>=7.80 jansson libzmq)
target_link_libraries(adit_rpc PUBLIC adit_block)
