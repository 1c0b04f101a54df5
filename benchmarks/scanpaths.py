"""Reading measures and scanpath models, on real fixations and on many copies of them."""

import sys
from functools import partial

import pandas as pd
from timing import seconds

import gardenpath as gp

if __name__ == "__main__":
    fixations, boxes = gp.load_data("carr2022", "fixations"), gp.load_data("carr2022")
    gp.scanpath(fixations[:500], boxes)
    print(
        "Every variant, with two marks: "
        f"{seconds(lambda: gp.scanpath(fixations, boxes, mark='length,duration')):.1f} s"
    )
    for copies in map(int, sys.argv[1:] or (1, 10, 100)):
        many = pd.concat([fixations.assign(trial=n) for n in range(copies)], ignore_index=True)
        measuring, fitting = (
            seconds(partial(call, many, boxes)) for call in (gp.measures, gp.scanpath)
        )
        print(
            f"{len(many):,} fixations: measures {measuring:.2f} s; models without marks "
            f"{fitting:.1f} s",
            flush=True,
        )
