-- The state of a job or test. Where passes may be missing, red results show neither how long it has been red,
-- nor that it has stopped running.
create macro internal.health_of(is_retired, red_streak, is_flaky, is_sure) as
case
    when is_retired and is_sure is not false then 'retired'
    when red_streak >= 3 and is_sure then 'broken'
    when red_streak < 3 and is_flaky then 'flaky'
    when red_streak = 0 then 'passing'
    else if(is_sure, 'failing', 'unknown')
end;
