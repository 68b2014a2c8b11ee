"""Answers "is this red job my fault?".

`asking` is the way in. `changes` finds the change, `red_jobs` or `pasted` its failures, and `errors` says when two are
the same. `history` reads the lake, and `peers` chooses the jobs to compare with. For each cause, `judging` gathers the
`evidence`, and `rules` decides. `coincidences` and `witness_logs` may take an excuse back. `sentences` words a verdict,
and `formats` lays it out.
"""
