"""The parts of `table_files.read_table`."""
