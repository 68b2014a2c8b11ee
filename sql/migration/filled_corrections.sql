-- The corrections in format 3. Format 1 kept no author and no examples.
select * replace (coalesce(made_by, 'someone') as made_by, coalesce(examples, '[]') as examples) from stored.corrections;
