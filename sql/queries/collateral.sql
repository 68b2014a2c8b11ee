-- The families that take other tests down with them, as a poisoned GPU context does.
--
-- $since: Start of the window
select cause.family_id, title, count(*) as victims, count(distinct victim.document_id) as documents
from failures as victim
join failures as cause on cause.failure_id = victim.cause_failure_id
join (select family_id, title from families) as named on named.family_id = cause.family_id
where victim.role = 'victim' and ($since is null or victim.created_at >= $since)
group by all
order by victims desc, cause.family_id;
