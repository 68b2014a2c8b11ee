-- One row per family, project, signature, test and error as it was printed: what a search reads of the failures.
create view internal.search_wordings as
select
    family_id,
    project,
    signature_id,
    test_id,
    category,
    error_code,
    lower(concat_ws(': ', error_type, message)) as error,
    count(*) filter (role = 'cause') as causes
from internal.placed_failures
where family_id is not null and category <> 'unexplained'
group by all;
