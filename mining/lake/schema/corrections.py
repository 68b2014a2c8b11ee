"""The tables that keep families' ids and people's corrections."""

from mining.lake.schema.spec import Columns, table

COLUMNS: Columns = {
    "old_signature_id": ("VARCHAR", "The failure's signature under earlier rules"),
    "batch_id": ("VARCHAR", "Id of the write that the row came with"),
    "is_same_error": ("BOOLEAN", "False where the old failure is gone and another one of its document stands in"),
    "family_id": ("VARCHAR", "Id of the family; it lasts"),
    # Corrections
    "correction_id": ("BIGINT", "Number of the correction, from 1"),
    "action": ("VARCHAR", "merge, split, rename, mute, link, assign, resolve, note or teach"),
    "made_by": ("VARCHAR", "Who made the correction"),
    "other_family_id": ("VARCHAR", "The family that was merged in or split off"),
    "outbreak_family_ids": ("VARCHAR[]", "The other families of its outbreak, which the correction applies to too"),
    "value": ("VARCHAR", "The title, ticket, owner, note, commit, reason or setting"),
    "condition": ("VARCHAR", "The job, test, time and nearby text that a split goes by, as JSON"),
    "anchors": ("VARCHAR", "The failures that it was made on, as JSON"),
    "examples": ("VARCHAR", "Some of those failures in full, as JSON"),
    "lesson": ("VARCHAR", "What was taught: the project, the line, and where it stood, as JSON"),
    "undone_at": ("TIMESTAMPTZ", "When the correction was undone (UTC)"),
    "undone_by": ("VARCHAR", "Who undid it"),
    # Overrides
    "override_kind": (
        "VARCHAR",
        "cluster, signature, alias, note, ticket, owner or correction; the other kinds are read only by mining",
    ),
    "subject_id": ("VARCHAR", "The cluster, signature, family or correction that the row is about"),
    "split_title": ("VARCHAR", "The title that the failures which a split took had in common"),
    "split_by": ("VARCHAR", "What the split that made the family goes by, in words"),
    "is_muted": ("BOOLEAN", "Whether a person has hidden the family from rankings"),
    "muted_until": ("TIMESTAMPTZ", "When the mute ends (UTC); null if it does not"),
    "owner": ("VARCHAR", "Who the family is assigned to, by a person or else by the [[owners]] rules"),
    "tickets": ("VARCHAR[]", "Tickets that people linked to the family, or that name its id"),
    "fixes": ("VARCHAR[]", "The pull requests or commits that closed the family's tickets"),
    "notes": ("VARCHAR[]", "What people wrote about the family, oldest first, each with its date and author"),
    "resolved_at": ("TIMESTAMPTZ", "When a person last declared the family resolved (UTC)"),
    "resolved_by": ("VARCHAR", "Who declared it resolved"),
    "resolved_commit": ("VARCHAR", "The commit that they named as the fix, or its first digits"),
    "side_signatures": ("VARCHAR[]", "The signatures that one side of a merge or split has had, under any rules"),
    "side_marks": ("VARCHAR[]", "Ids and wordings of that side's failures, where signatures no longer tell"),
    # Split failures
    "splits_hash": ("VARCHAR", "Digest of the merges, splits and inherited ids that placed the failure"),
    "texts_sought": ("VARCHAR[]", "The splits' texts that were looked for near the failure"),
    "texts_near": ("VARCHAR[]", "Those of them that were found; kept when retention drops the log"),
    # Mentions
    "named_ids": ("VARCHAR[]", "The words of the document that have the form of a family's id"),
}

SIGNATURE_CHANGES = table(
    "signature_changes",
    "A failure whose signature changed with the rules, until its family's id has been handed on",
    key="batch_id document_id old_signature_id signature_id",
    columns="is_same_error",
)
CORRECTIONS = table(
    "corrections",
    "A person's correction",
    key="correction_id",
    columns="""action family_id other_family_id value anchors stored_at undone_at
        made_by undone_by muted_until condition split_title examples outbreak_family_ids lesson""",
)
OVERRIDES = table(
    "overrides",
    "Where inherited ids and corrections overrule grouping, or add to it",
    key="override_kind subject_id",
    columns="""family_id value title split_title split_by is_muted muted_until owner tickets fixes notes
        resolved_at resolved_by resolved_commit side_signatures side_marks""",
)
SPLIT_FAILURES = table(
    "split_failures",
    "A failure that a split had to judge by more than its signature; family_id is null if it stays",
    key="failure_id",
    columns="document_id content_hash signature_id family_id splits_hash texts_sought texts_near",
)
MENTIONS = table(
    "mentions",
    "A report that was searched for families' ids, with the fields that make it a ticket",
    key="document_id",
    columns="content_hash stored_at thread_id project external_id url created_at state fixed_by named_ids",
)

TABLES = (SIGNATURE_CHANGES, CORRECTIONS, OVERRIDES, SPLIT_FAILURES, MENTIONS)
