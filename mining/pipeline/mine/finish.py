"""The last steps of mining: hands ids on to new rules, applies what people have said, and builds the answers."""

from mining.config import Config
from mining.lake.lake import Lake
from mining.pipeline.building import build_answers
from mining.pipeline.curate.lasting_ids import hand_on_ids
from mining.pipeline.curate.owners import assign_owners
from mining.pipeline.curate.splits import place_split_failures
from mining.pipeline.curate.tickets import link_tickets
from mining.pipeline.mine.labels import label_jobs
from mining.pipeline.mine.pending import mark_mined_files
from mining.pipeline.mine.titles import update_titles


def finish_mining(config: Config, *, redo: bool = False, builds: bool = True) -> None:
    """Run once after all grouping. `redo` is what extraction was given.

    Without `builds`, the derived tables are left stale: a verdict needs few of them, and must not wait for the rest.
    """
    label_jobs(config, redo=redo)
    lake = Lake.open(config.location)
    hand_on_ids(config, lake)
    place_split_failures(lake)
    assign_owners(config, lake)
    link_tickets(config)
    update_titles(config, redo=redo)
    mark_mined_files(lake)
    if builds:
        build_answers(config)
