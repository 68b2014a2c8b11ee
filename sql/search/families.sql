-- One row per family that matches a search, best first.
-- A whole id, test name, code or phrase comes first. Else words count by how few families have them.
--
-- $phrase: The search, in lower case
-- $whole_phrase: A pattern for the phrase as whole words
-- $words: Its words
-- $short_word: A word shorter than this must stand alone, so that "oom" does not find "loom"
-- $id_start: The search, if it could be the start of an id; else null
-- $error_code: The GPU error that the search decodes to, or null
-- $other_names: A pattern for all names of the error that the search names, or null
-- $category: That GPU error's kind, or null
-- $template: The search with its variable parts masked, in lower case
-- $least_share: How much of the words' weight a family needs if it has only words
with seen as materialized (
    select
        family_id,
        signature_id,
        test_id,
        category,
        error_code,
        bool_or(contains(error, $phrase)) as has_phrase,
        bool_or($other_names is not null and regexp_matches(error, $other_names::varchar)) as has_other_name,
        sum(causes) as causes
    from internal.search_wordings
    where internal.is_within(null, project, null, null, $project)
    group by all
),

texts as (
    select family_id, lower(text) as text
    from (
        select family_id, unnest([test_id, error_code, category, if(category = 'out_of_memory', 'oom', null)]) as text
        from seen
        union
        select family_id, concat_ws(' ', title, template, array_to_string(signature_frames, ' '))
        from seen
        join stored.signatures using (signature_id)
        union
        select family_id, concat_ws(' ', title, owner, array_to_string(tickets, ' '))
        from internal.family_notes
        where family_id in (select family_id from seen)
    )
),

words as (select unnest($words::varchar[]) as word),

word_hits as (
    select family_id, word
    from (
        select family_id, ' ' || regexp_replace(string_agg(text, ' '), '[^\pL\pN]+', ' ', 'g') || ' ' as text
        from texts
        group by family_id
    )
    join words on contains(text, if(length(word) < $short_word, ' ' || word || ' ', word))
),

-- A word that no family has, such as a path in a pasted line, counts no more than a common one.
weights as (
    select
        word,
        if(count(family_id) = 0, 2, ln(1 + (select count(distinct family_id) from seen) / count(family_id))) as weight
    from words
    left join word_hits using (word)
    group by word
),

shares as (
    select family_id, sum(weight) / (select sum(weight) from weights) as share
    from word_hits
    join weights using (word)
    group by family_id
),

ids as (
    select family_id from (select distinct family_id from seen) where starts_with(family_id, $id_start)
    union
    select family_id from family_aliases where starts_with(old_family_id, $id_start)
),

matches as (
    select
        family_id,
        case
            when family_id in (from ids) then 'id'
            when bool_or(regexp_matches(lower(test_id), $whole_phrase)) then 'test'
            when bool_or(lower(error_code) = $phrase) then 'code'
            when bool_or(has_phrase and length($phrase) >= $short_word or lower(template) = $template) then 'error'
            when bool_or(error_code = $error_code or has_other_name or regexp_matches(lower(title), $other_names::varchar))
                then 'code'
            when any_value(share) >= $least_share then 'words'
            when bool_or(category = $category) then 'category'
        end as matched,
        round(coalesce(any_value(share), 0), 2) as share,
        sum(causes) > 0 as is_cause,
        arg_max(test_id, (causes, test_id)) filter (contains(lower(test_id), $phrase)) as test_id
    from seen
    left join (select signature_id, title, template from stored.signatures) using (signature_id)
    left join shares using (family_id)
    group by family_id
    having matched is not null
),

totals as (
    select family_id, sum(incidents)::bigint as incidents, max(last_seen) as last_seen
    from internal.project_families
    where internal.is_within(null, project, null, null, $project)
    group by family_id
)

select family_id, title, matched, test_id, incidents, last_seen, owner, tickets
from matches
join totals using (family_id)
join internal.family_notes using (family_id)
order by
    -- An exit code is in the wrapper's words, but the crash is what is sought.
    $other_names is not null and not is_cause,
    list_position(['id', 'test', 'error', 'code', 'words', 'category'], matched),
    share desc,
    not is_cause,
    incidents desc,
    family_id;
