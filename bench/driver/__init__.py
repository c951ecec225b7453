"""The parts of bench/run. Start reading at rows.py."""
