// The one source of the target that precompiles the headers which all the tests share.
