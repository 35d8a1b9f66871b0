adit_library(adit_block libcrypto libsodium)
