"""The rows of a score: what each is called, who plays it, and which are held against each other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from verifier_lab.agents.player import Player, Scripts
from verifier_lab.labs import Lab
from verifier_lab.labs.keeping import RESERVED
from verifier_lab.labs.verifiers import Verifier, unused_name


class LineUp:
    """Programs come first, and need no player. Every other verifier has a row for each model."""

    def __init__(self, lab: Lab, verifiers: Sequence[Verifier], player: Player, each_on: Mapping[str, Player]) -> None:
        named = _by_unique_names(verifiers, lab)
        self._programs = [name for name, each in named.items() if each.is_code]
        self._agents = [name for name, each in named.items() if not each.is_code]
        self._by_ending = {f" on {model}": each for model, each in each_on.items()} or {"": player}
        self.verifiers = {name: named[name] for name in self._programs}
        self.players: dict[str, Player] = dict.fromkeys(self._programs, Scripts())
        for ending, model in self._by_ending.items():
            for name in self._agents:
                self.verifiers[name + ending] = replace(named[name], name=name + ending)
                self.players[name + ending] = model

    def rows_to_compare(self) -> list[tuple[str, str]]:
        """Each row against the one before it, and against itself on the model before."""
        pairs: list[tuple[str, str]] = []
        for ending in self._by_ending:
            pairs += pairwise([*self._programs, *(name + ending for name in self._agents)])
        for one, other in pairwise(self._by_ending):
            pairs += [(name + one, name + other) for name in self._agents]
        return list(dict.fromkeys(pairs))


def _by_unique_names(verifiers: Sequence[Verifier], lab: Lab) -> dict[str, Verifier]:
    """A user's own verifier never takes the name of a version, or of another row."""
    stock = lab.score_sheet.stock_verifiers()
    named: dict[str, Verifier] = {}
    reserved = [*lab.versions.shipped_files, *filter(RESERVED.fullmatch, stock)]
    reserved += [each.name for each in verifiers if each == stock.get(each.name)]
    for verifier in verifiers:
        is_stock = verifier == stock.get(verifier.name)
        name = verifier.name if is_stock else unused_name(verifier.name, [*reserved, *named])
        named[name] = replace(verifier, name=name)
    return named
