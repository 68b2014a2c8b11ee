"""Retention, compaction and vacuum. Each step is safe beside any other run."""

from dataclasses import dataclass
from datetime import timedelta

import pyarrow as pa

from mining import dates
from mining.config import Config
from mining.errors import LakeError
from mining.lake.bloom import Keys
from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema import TABLES
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.lake.schema.failures import DIAGNOSES
from mining.lake.table import Change
from mining.pipeline.building import GRACE, build_answers
from mining.pipeline.mine.pending import mark_mined_files
from mining.pipeline.upkeep.files import join_small_files, shorten_log, vacuum
from mining.progress import Progress
from mining.warehouse import derived
from mining.warehouse.database import reading


@dataclass
class Compacted:
    logs_dropped: int = 0
    files_joined: int = 0
    files_deleted: int = 0


def compact(config: Config, *, grace: timedelta = GRACE, progress: Progress | None = None) -> Compacted:
    """What frees space comes before what needs some, so that it helps on a full disk."""
    progress = progress or Progress()
    lake = Lake.open(config.location)
    progress.begin("Compacting tables", len(TABLES))
    done = Compacted(files_deleted=sum(vacuum(lake[spec], grace) for spec in TABLES))
    derived.delete_old_builds(lake.location, grace)
    try:
        done.logs_dropped = _expire_logs(lake, config.retention.log_days)
        done.files_deleted += _remove_unused_texts(lake, grace)
        for spec in TABLES:
            done.files_joined += join_small_files(lake, lake[spec])
            done.files_deleted += vacuum(lake[spec], grace)
            shorten_log(lake[spec])
            progress.advance()
        mark_mined_files(lake, afresh=True)
        build_answers(config, grace=grace)
    except (LakeError, OSError) as error:
        more = ". On a full disk, with nothing else running, `--grace-hours 0` frees more" if grace else ""
        raise LakeError(f"stopped after deleting {done.files_deleted:,} old files: {error}{more}") from error
    return done


def _expire_logs(lake: Lake, days: int | None) -> int:
    """Only logs that have been mined: their failures and excerpts stay."""
    if days is None:
        return 0
    with reading(lake, [DOCUMENTS, DIAGNOSES]) as database:
        expired = database.arrow("upkeep/expired_logs", before=dates.now() - timedelta(days=days))
    lake[DOCUMENTS].update("content_hash", expired["content_hash"], {"text_dropped": True})
    return int(expired.num_rows)


def _remove_unused_texts(lake: Lake, grace: timedelta) -> int:
    """Gives the files deleted. Those with nothing worth keeping go first: that takes no room, and makes some."""
    texts = lake[TEXTS]

    def unused() -> pa.ChunkedArray:
        # Asked anew for each version, because a pull that needs an old text again writes it again.
        with reading(lake) as database:
            return database.arrow("upkeep/unused_texts", before=dates.now() - grace)["text_id"]

    def drop_whole_files(snapshot: Snapshot) -> Change:
        ids = unused().combine_chunks()
        keys = Keys(ids)
        found = ((file, texts.files.find(file, "text_id", keys, ["text_id"])) for file in snapshot.files if len(ids))
        return (), [file for file, parts in found if sum(map(len, parts)) == file.rows]

    texts.transact(drop_whole_files)
    deleted = vacuum(texts, grace)
    texts.transact(lambda snapshot: texts.replacing(snapshot, "text_id", unused()))
    return deleted
