-- One row per source whose latest pull did not end well, or left gaps: what a report warns of.
select source, outcome, error, gaps from sources where outcome <> 'done' or cardinality(gaps) > 0 order by source;
