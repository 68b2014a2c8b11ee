"""The last step of mining: hands ids on after a change of rules, and applies what people have said."""

from mining.config import Config
from mining.lake.lake import Lake
from mining.pipeline.curate.lasting_ids import hand_on_ids
from mining.pipeline.curate.owners import assign_owners
from mining.pipeline.curate.splits import place_split_failures
from mining.pipeline.curate.tickets import link_tickets
from mining.pipeline.mine.labels import label_jobs
from mining.pipeline.mine.titles import update_titles
from mining.pipeline.upkeep.compact import after_mining


def finish_mining(config: Config, *, redo: bool = False) -> None:
    """Run once after all grouping. `redo` is what extraction was given."""
    label_jobs(config, redo=redo)
    lake = Lake.open(config.location)
    hand_on_ids(config, lake)
    place_split_failures(lake)
    assign_owners(config, lake)
    link_tickets(config)
    update_titles(config, redo=redo)
    after_mining(config)
