"""The parser's partial trees, word by word."""

import json
import math
from typing import Any

from gardenpath.core.defaults import KEPT
from gardenpath.report.blocks import Block, PartialTrees

_RANKINGS = {
    "transitions": "by the parser’s steps alone",
    "prediction": "by steps and words, before the newest word is generated",
    "informed": "by steps and words",
    "full": "by steps and words",
}


def partial_trees(provenance: dict[str, dict[str, Any]]) -> list[Block]:
    blocks: list[Block] = []
    for column, record in provenance.items():
        if record["predictor"] != "syntactic_surprisal" or KEPT not in record:
            continue
        content, variant = json.loads(record[KEPT]), record["settings"]["variant"]
        if not content["sentences"]:
            continue
        per_nat = 1 / math.log(2) if record["unit"] == "bits" else 1
        content |= {"unit": record["unit"], "perNat": per_nat, "name": variant}
        titles = [
            "{} {}: {}".format(*one["place"], " ".join(one["tokens"])[:70])
            for one in content["sentences"]
        ]
        caption = (
            f"{column.rpartition('_k')[0]}: the best partial derivations "
            f"({record['grammar'].upper()}), ranked {_RANKINGS[variant]}, each with its share of "
            "all derivations. Bold tokens are still on the stack, without a head. Move the "
            "slider, or click a token at the bottom."
        )
        blocks.append(PartialTrees(titles, content, caption))
    return blocks
