-- One row per family, platform and lane whose attempts could have hit it: the lanes where it was seen on that
-- platform, and those of the same job name unless they are known to be on another platform.
-- sightings has family_id, platform and lane; lanes has lane, project, job_name and platform.
create macro internal.at_risk(sightings, lanes) as table
select distinct seen.family_id, seen.platform, peer as lane
from query_table(sightings) as seen
join (
    select own.lane, peer.lane as peer, peer.platform as peer_platform
    from query_table(lanes) as own
    join query_table(lanes) as peer on peer.project = own.project and peer.job_name is not distinct from own.job_name
) as peers on peers.lane = seen.lane
where peer = seen.lane or peer_platform in (seen.platform, 'unknown');
