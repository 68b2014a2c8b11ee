-- The families that people have hidden from rankings.
select family_id, title, incidents, last_seen, owner, tickets from families where is_muted order by incidents desc, family_id;
