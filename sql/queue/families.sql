-- One row per family and platform with an incident within the filters, muted ones too.
with chosen as (
    from internal.measured($dimension, $measure, $since, $until, $project, $branch, $commit, $run, $job, $test)
)

from internal.queue('chosen', $project);
