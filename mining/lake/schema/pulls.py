"""The tables that remember what was pulled and sent."""

from mining.lake.schema.spec import Columns, table

COLUMNS: Columns = {
    "pull_id": ("VARCHAR", "Id of one pull of one window of a source"),
    "source_type": ("VARCHAR", "Type of the source, such as github_actions"),
    "projects": ("VARCHAR[]", "Projects that the pull covers"),
    "started_at": ("TIMESTAMPTZ", "When the pull began (UTC)"),
    "finished_at": ("TIMESTAMPTZ", "When the pull ended (UTC); null if it is running or was killed"),
    "window_start": ("TIMESTAMPTZ", "Start of the pull's window (UTC), included; null for no bound"),
    "window_end": ("TIMESTAMPTZ", "End of the pull's window (UTC), excluded; null for no bound"),
    "purpose": (
        "VARCHAR",
        "first; update, for what is new; past, for what an earlier pull left; backfill; or request, for single runs",
    ),
    "is_ci": ("BOOLEAN", "Whether the source is a CI service, whose windows are read newest first"),
    "stored_from": ("TIMESTAMPTZ", "Where the stored part of the window starts (UTC); null for window_start"),
    "stored_through": ("TIMESTAMPTZ", "All that changed from stored_from up to this time is stored (UTC)"),
    "moves_cursor": ("BOOLEAN", "False for a backfill"),
    "cursor_key": ("VARCHAR", "Digest of the source's type, url, project and filters; each has a cursor of its own"),
    "history_start": ("TIMESTAMPTZ", "Where the source's first pull started (UTC): the cursor is counted from here"),
    "catches_up": ("BOOLEAN", "Whether the pull also asked again for what earlier pulls left unfinished"),
    "unfinished": ("VARCHAR[]", "Builds or threads that a later pull must ask for again"),
    "read_ahead": ("VARCHAR[]", "Builds before stored_from that are stored already, each with its version"),
    "followed": ("VARCHAR[]", "Links in reports that the pull looked up"),
    "resume_state": ("VARCHAR", "What the connector needs in order to go on, as JSON"),
    "outcome": ("VARCHAR", "running, done, paused or failed"),
    "is_out_of_time": ("BOOLEAN", "Whether the pull paused at its task's deadline, and not for the service"),
    "documents_seen": ("BIGINT", "Documents that the source gave"),
    "documents_stored": ("BIGINT", "Those that were new or changed"),
    "gaps": ("VARCHAR", "Counts of what was skipped, cut or unreadable, by kind, as JSON"),
    "error": ("VARCHAR", "Why the pull stopped early"),
    "name": ("VARCHAR", "Name of a setting or mark"),
}

PULLS = table(
    "pulls",
    "One pull of one window of a source",
    key="pull_id",
    columns="""source source_type projects started_at finished_at window_start window_end stored_through moves_cursor
        cursor_key history_start catches_up unfinished resume_state outcome documents_seen documents_stored gaps error
        stored_at purpose is_ci stored_from read_ahead followed is_out_of_time""",
)
MARKS = table(
    "marks", "A named value, such as the week of the last summary sent", key="name", columns="value stored_at"
)

TABLES = (PULLS, MARKS)
