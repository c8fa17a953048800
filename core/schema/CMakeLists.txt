target_sources(opyard PRIVATE)
