-- The chance of k or more hits in n attempts at the rate p. For k above its expected value, like internal.fisher.
create macro internal.binomial_tail(k, n, p) as
list_sum([
    exp(internal.log_choose(n, x) + x * ln(p) + (n - x) * ln(1 - p))
    for x in generate_series(k::bigint, least(n, k + 10 + 6 * sqrt(k))::bigint)
]);
