-- One row per family that people have written notes on, the oldest note first.
select family_id, notes from internal.family_notes where len(notes) > 0;
