-- One row per source: what a report says of it, apart from the time of its latest pull.
select source, outcome, error, gaps from sources order by source;
