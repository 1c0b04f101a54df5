"""The terms and comparisons that were asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from gardenpath.analyses.fmri.story import WORD_RATE, Story
from gardenpath.core.errors import InputError, listing
from gardenpath.core.keys import ColumnNames, split_names, split_pairs

MOST_TERMS = 40
ALPHA = 0.05
INTERVAL = 0.99
PEOPLE_FOR_A_T_TEST = 5


@dataclass(frozen=True)
class Plan:
    """What to fit and compare.

    Attributes
    ----------
    members : the terms behind each term's or family's name
    """

    controls: list[str]
    targets: list[str]
    members: dict[str, list[str]]
    contrasts: list[tuple[str, str]]
    published: bool
    seed: int
    scheduler: str | None = None

    @property
    def terms(self) -> list[str]:
        return self.controls + self.targets


def make_plan(
    story: Story,
    controls: ColumnNames,
    add: ColumnNames,
    contrast: Sequence[str | tuple[str, str]],
    family: Sequence[str] | Mapping[str, Sequence[str]],
    *,
    published: bool,
    seed: int,
) -> Plan:
    if controls is None:
        controls = [WORD_RATE, *["frequency"] * story.has("frequency"), *story.tracks]
    controls = list(dict.fromkeys(split_names(controls)))
    if not isinstance(family, Mapping):
        family = {
            name.strip(): [terms] for name, _, terms in (one.partition("=") for one in family)
        }
    families = {name: split_names(terms) for name, terms in family.items()}
    named = [*split_names(add), *(term for terms in families.values() for term in terms)]
    targets = [term for term in dict.fromkeys(named) if term not in controls]
    terms = controls + targets
    if not 0 < len(terms) <= MOST_TERMS or {"section", "time"} & set(terms):
        raise InputError(
            f"Give 1 to {MOST_TERMS} terms with --controls and --add, none named section or time."
        )
    if bad := [name for name, own in families.items() if name in terms or not own]:
        raise InputError(f"--family {listing(bad)}: write a new name and its terms, as ccg=A,B.")
    members = {term: [term] for term in terms} | families
    pairs = split_pairs(contrast, list(members))
    pairs += [
        pair for pair in combinations(families, 2) if pair not in pairs and pair[::-1] not in pairs
    ]
    if same := [pair for pair in pairs if set(members[pair[0]]) == set(members[pair[1]])]:
        raise InputError(f"{' and '.join(same[0])} are the same terms, so they cannot be compared.")
    return Plan(controls, targets, members, pairs, published, seed)
