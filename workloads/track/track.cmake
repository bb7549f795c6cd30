# The generated ring must be the same on every machine, and the scalar maps are the ones as written.
set_source_files_properties(track/ring.c track/scalar.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
