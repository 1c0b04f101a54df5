"""Trees to step through, word by word."""

import json
from typing import Any

from gardenpath.core.defaults import KEPT, PER_NAT
from gardenpath.report.blocks import Block, Stepper

_RANKINGS = {
    "transitions": "by the parser’s steps alone",
    "prediction": "by steps and words, before the newest word is generated",
    "informed": "by steps and words",
    "full": "by steps and words",
}


def steppers(provenance: dict[str, dict[str, Any]]) -> dict[str, list[Block]]:
    parts: dict[str, list[Block]] = {"Partial trees": [], "Parser steps": []}
    for column, record in provenance.items():
        if KEPT not in record or record["predictor"] not in ("syntactic_surprisal", "cfg", "ccg"):
            continue
        content = json.loads(record[KEPT])
        titles = [
            "{}: {}".format(one["place"], " ".join(one["tokens"])[:70])
            for one in content["sentences"]
        ]
        if titles and record["predictor"] == "syntactic_surprisal":
            parts["Partial trees"].append(_partial_trees(column, record, titles, content))
        elif titles:
            caption = (
                f"{record['predictor'].upper()}: the nodes built at the chosen token are orange, "
                "and later ones pale. Under each token is its count. Click a token."
            )
            parts["Parser steps"].append(Stepper("steps", titles, content, caption))
    return parts


def _partial_trees(
    column: str, record: dict[str, Any], titles: list[str], content: dict[str, Any]
) -> Block:
    variant, per_nat = (record["settings"]["variant"], PER_NAT[record["unit"]])
    caption = (
        f"{column.rpartition('_k')[0]}: the best partial derivations "
        f"({record['grammar'].upper()}), ranked {_RANKINGS[variant]}, each with its share of "
        "all derivations. Bold tokens are still on the stack, without a head. Move the "
        "slider, or click a token at the bottom."
    )
    labels = {"unit": record["unit"], "perNat": per_nat, "name": variant}
    return Stepper("trees", titles, content | labels, caption)
