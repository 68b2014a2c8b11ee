-- One row per document that was stored between two positions, both included. A position is a time and an id.
create view candidates with (defer_binding) as
from stored.documents
where stored_at between make_timestamptz(getvariable('first').time) and make_timestamptz(getvariable('last').time)
    and {time: epoch_us(stored_at), id: document_id} between getvariable('first') and getvariable('last');
