"""A model's costly steps, compiled by Numba for processors with AVX-512 VNNI.

Each gives a row the same bits whatever other rows come with it. Rounding to integers would
otherwise magnify the differences between batches.
"""
