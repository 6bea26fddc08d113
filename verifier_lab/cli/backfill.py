"""`backfill`: one placement of the check against one fault."""

import json

import click

from verifier_lab.backfill import FAULTS, PLACEMENTS
from verifier_lab.backfill.card import card_of
from verifier_lab.backfill.lab import placed
from verifier_lab.backfill.outcome import outcome_of
from verifier_lab.cli.options import json_option
from verifier_lab.cli.players import PlayerFlags, player_options
from verifier_lab.cli.running import carry_out, how_it_was_made, print_summary, shown


@click.command()
@click.option("--placement", type=click.Choice(list(PLACEMENTS)), default="none", show_default=True, help="Who checks.")
@click.option("--fault", type=click.Choice(list(FAULTS)), default="empty_result", show_default=True)
@click.option("--workers", type=int, default=1, show_default=True, help="Each has 14 partitions.")
@player_options
@json_option
def backfill(placement: str, fault: str, workers: int, flags: PlayerFlags, wants_json: bool) -> int:
    """Rebuild 14 partitions, and see whether the check catches a fault. Scripts play unless a model is named."""
    recording, path = carry_out(placed(placement, fault, workers), flags.player())
    outcome = outcome_of(recording)
    if wants_json:
        stale = outcome.stale if outcome.expected else None  # unknown is not the same as none
        fields = outcome.as_json() | {"stale": stale} | how_it_was_made(recording, path)
        click.echo(json.dumps(fields, indent=2))
    else:
        print_summary(recording, card_of(recording), path)
        for retry in outcome.retries:
            click.echo(shown(f"Retried {', '.join(retry.targets)}. {retry.reason}"))
    return 1 if outcome.verdict == "none" or path is None else 0
